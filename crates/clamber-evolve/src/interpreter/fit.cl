/* Fits each program's constants, and the line a f + b around it, by Levenberg and Marquardt's
 * method. A work-group takes one program from start to finish.
 *
 * A pass regresses the residual on ones, on f and on f's derivatives. The first two give the loss
 * under the best line, so the line need not be known at the start. All together give the next
 * step, and predict its loss. Most new trees are poor, so a fit is first screened on a few rows. It
 * is dropped when the predicted loss stays above its threshold, the loss that it needs to join its
 * island.
 *
 * Absolute errors are minimised by weighting each row with the inverse of its last residual. */

typedef struct {
    float constants[MAX_FITTED];
    float slope, intercept;
} Guess;

typedef struct {
    Guess trial, best;
    /* The equations at `best`, with the first two columns eliminated. */
    Row kept[ORDER], matrix[ORDER];
    float solution[ORDER];
    /* The line that `kept`'s residual is from, and what its column of values was shifted by. */
    float kept_slope, kept_intercept, kept_pivot;
    float pivot, best_loss, damping;
    /* Passes at this number of tiles. Setting `tiles` to 0 ends the fit. */
    uint passes, tiles;
} Fit;

#define SCREEN_TILES ((SCREEN_ROWS - 1) / (GROUP * VECTORS * WIDTH) + 1)
#define FIRST_DAMPING 1e-3f
#define LEAST_DAMPING 1e-6f
#define DAMPING_AFTER_FAILURE 0.03f
/* The most passes for a tree that is above its threshold or on the first rows, and for any
 * other. */
#define SCREEN_PASSES 4
#define MOST_PASSES 10
/* A loss on the first rows may be this many times the threshold. */
#define SLACK 1.15f
/* A fit has converged when it can gain no more than this share of its loss, or is this close. */
#define SMALL_GAIN 1e-3f
#define EXACT 1e-13f

INLINE void copy_guess(__local Guess *to, __local const Guess *from, uint count) {
    for (uint j = 0; j < count; j++) to->constants[j] = from->constants[j];
    to->slope = from->slope;
    to->intercept = from->intercept;
}

INLINE void begin_stage(__local Fit *fit, uint tiles) {
    fit->tiles = tiles;
    fit->passes = 0;
    fit->best_loss = INFINITY;
}

/* Turns a tile's values and derivatives into the columns of the problem. */
INLINE void weigh(__local const Fit *fit, __global const V *tile, const V *value, bool is_robust,
                  SHARED Column *columns, uint last) {
    V weight[VECTORS];
    EACH {
        const V residual = CELL(tile, TARGET) - (value[i] * fit->trial.slope + fit->trial.intercept);
        weight[i] = CELL(tile, WEIGHT);
        if (is_robust) {
            const float least = 1e-7f + 0.02f * fmin(fit->best_loss, 0.1f);
            const V size = magnitude(residual);
            weight[i] *= root(quotient((V)1.0f, size < least ? (V)least : size));
        }
        OWN(columns[ONES]) = weight[i];
        OWN(columns[VALUE]) = (value[i] - fit->pivot) * weight[i];
        OWN(columns[last]) = residual * weight[i];
    }
    /* A derivative can be undefined where the value is not, as is that of sqrt(c x) at 0. */
    for (uint j = DERIVATIVES; j < last; j++) {
        EACH {
            const V derivative = OWN(columns[j]);
            OWN(columns[j]) = magnitude(derivative) < 1e18f ? derivative * weight[i] : (V)0.0f;
        }
    }
}

/* The loss of the trial whose products are in the matrix, times the rows' total weight. */
INLINE float measure(__local Fit *fit, bool is_robust, uint last) {
    __local Row *matrix = fit->matrix;
    const float residual = matrix[last].at[last];
    /* Raising the diagonal keeps rounding from making a dependent column look independent. */
    for (uint j = DERIVATIVES; j < last; j++) matrix[j].at[j] *= 1.0f + 2e-6f;
    eliminate(matrix, ONES, last);
    const float variance = matrix[VALUE].at[VALUE] / matrix[ONES].at[ONES];
    if (!isfinite(variance + residual) || !varies(variance, fit->pivot)) return INFINITY;
    eliminate(matrix, VALUE, last);
    /* A difference is not trusted beyond three digits. The next pass starts from a better line. */
    return is_robust ? residual : fmax(matrix[last].at[last], 1e-3f * residual);
}

/* Sets `guess` to the step from `best` that the first `count` columns give. */
INLINE void take_step(__local Fit *fit, uint count, uint last, __local Guess *guess) {
    __local float *step = fit->solution;
    substitute(fit->matrix, count, last, step);
    guess->slope = fit->kept_slope + step[VALUE];
    guess->intercept = fit->kept_intercept + step[ONES] - step[VALUE] * fit->kept_pivot;
    for (uint j = DERIVATIVES; j < count; j++)
        guess->constants[j - DERIVATIVES] = fit->best.constants[j - DERIVATIVES] + step[j] / guess->slope;
}

/* Accepts or rejects the trial step, and sets up the next pass. `weight` is that of the rows just
 * seen. */
INLINE void advance(__local Fit *fit, float weight, float threshold, uint all_tiles,
                    bool is_absolute, bool is_robust, uint last) {
    const uint count = last - DERIVATIVES;
    const float loss = measure(fit, is_robust, last) / weight;
    fit->passes++;
    if (loss < fit->best_loss) {
        copy_matrix(fit->kept, fit->matrix, last);
        copy_guess(&fit->best, &fit->trial, count);
        fit->kept_slope = fit->trial.slope;
        fit->kept_intercept = fit->trial.intercept;
        fit->kept_pivot = fit->pivot;
        if (!is_robust) take_step(fit, DERIVATIVES, last, &fit->best);
        if (is_absolute && !is_robust) {
            /* This pass was only to find a line, and so residuals to weigh by. */
            copy_guess(&fit->trial, &fit->best, count);
            return;
        }
        if (fit->best_loss < INFINITY) fit->damping = fmax(fit->damping * 0.1f, LEAST_DAMPING);
        fit->best_loss = loss;
    } else if (fit->best_loss < INFINITY) {
        copy_matrix(fit->matrix, fit->kept, last);
        fit->damping = fmax(fit->damping * 10.0f, DAMPING_AFTER_FAILURE);
    } else {
        fit->tiles = 0;
        return;
    }

    for (uint j = DERIVATIVES; j < last; j++) fit->matrix[j].at[j] *= 1.0f + fit->damping;
    for (uint j = DERIVATIVES; j < last; j++) eliminate(fit->matrix, j, last);
    const float best = fit->best_loss, predicted = fmax(fit->matrix[last].at[last] / weight, 0.0f);
    const bool is_screening = fit->tiles < all_tiles;
    /* Later steps are expected to gain half as much again as the next, or with reweighting more. */
    const float gain = predicted / best,
                final_estimate = predicted * (is_absolute ? gain * gain : sqrt(gain));
    const bool is_hopeless = final_estimate > threshold * (is_screening ? SLACK : 1.0f);
    const uint most_passes = !is_screening && best < threshold ? MOST_PASSES : SCREEN_PASSES;
    const bool is_done = gain > 1.0f - SMALL_GAIN || best < EXACT || fit->passes >= most_passes;
    if (is_screening && best < threshold * SLACK && (is_done || best < threshold)) {
        copy_guess(&fit->trial, &fit->best, count);
        begin_stage(fit, all_tiles);
    } else if (is_hopeless || is_done) {
        if (is_screening) fit->best_loss = INFINITY;
        fit->tiles = 0;
    } else {
        take_step(fit, last, last, &fit->trial);
    }
}

/* The rows' weights are square roots here, and `tile_weights` has the sum of each tile's squares.
 * Leaves the best constants in `code`. A score is the loss, the slope and the intercept. */
KERNEL fit_constants(__global uint2 *code, uint headers, __global const float *rows, uint width,
                     uint tiles, __global const float *tile_weights, uint task,
                     __global float4 *scores) {
    SHARED Column columns[ORDER];
    SHARED Products products;
    /* In private memory, PoCL 7.1's optimised code returns a wrong line. */
    __local Fit fit;
    const uint tree = get_group_id(0);
    const uint2 header = code[headers + tree];
    code += header.x;

    uint length = 0, count = 0, hash = 0;
    for (; code[length].x != FUNCTIONS * SOURCES + END; length++) {
        hash = (hash + code[length].x + code[length].y) * 0x9E3779B1u;
        if (!(code[length].x & IS_FITTED)) continue;
        if (LOCAL_ID == 0) fit.trial.constants[count] = as_float(code[length].y);
        count++;
    }
    const uint last = DERIVATIVES + count;
    if (LOCAL_ID == 0) {
        fit.trial.slope = fit.trial.intercept = 0.0f;
        fit.damping = FIRST_DAMPING;
        begin_stage(&fit, tiles < 2 * SCREEN_TILES ? tiles : SCREEN_TILES);
    }
    SYNC();

    uint pass_tiles = fit.tiles;
    bool is_robust = false;
    do {
        float weight = 0.0f;
        clear_products(&products, last);
        uint t = 0;
        do {
            /* Trees are screened on different rows, so that a few outliers cannot reject them
             * all. */
            const uint number = (t + (pass_tiles < tiles ? hash >> 8 : 0)) % tiles;
            __global const V *tile = TILE(rows, width, number);
            weight += tile_weights[number];
            V value[VECTORS];
            run_with_gradient(code, fit.trial.constants, tile, value, columns + DERIVATIVES);
            if (t == 0 && LOCAL_ID == 0) fit.pivot = first_lane(value[0]);
            SYNC();
            weigh(&fit, tile, value, is_robust, columns, last);
            SYNC();
            add_products(&products, columns, last);
            SYNC();
        } while (++t < pass_tiles);
        if (LOCAL_ID == 0) {
            fill_matrix(fit.matrix, &products, last);
            advance(&fit, weight, as_float(header.y), tiles, task == ABSOLUTE_LOSS, is_robust,
                    last);
        }
#if GROUP > 1
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
        pass_tiles = fit.tiles;
        is_robust = task == ABSOLUTE_LOSS;
    } while (pass_tiles > 0);

    if (LOCAL_ID != 0) return;
    if (fit.best_loss == INFINITY) {
        scores[tree] = (float4)(INFINITY, 0.0f, 0.0f, 0.0f);
        return;
    }
    scores[tree] = (float4)(fit.best_loss, fit.best.slope, fit.best.intercept, 0.0f);
    for (uint at = 0, j = 0; at < length; at++)
        if (code[at].x & IS_FITTED) code[at].y = as_uint(fit.best.constants[j++]);
}
