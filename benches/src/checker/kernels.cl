// The checker's workloads, written as most people would write them. peers/checker.cu compiles them as CUDA too.

kernel void saxpy(global const float* x, global float* y, float a, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i];
}

kernel void reduction(global const float* values, global float* sums, local float* scratch, int n) {
    int i = get_global_id(0), me = get_local_id(0);
    scratch[me] = i < n ? values[i] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (me < step) scratch[me] += scratch[me + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0) sums[get_group_id(0)] = scratch[0];
}

#define TILE 16

kernel void matmul(global const float* a, global const float* b, global float* c, int n) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        a_tile[y][x] = a[row * n + start + x];
        b_tile[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

kernel void histogram(global const uint* values, global uint* bins, int n) {
    int i = get_global_id(0);
    if (i < n) atomic_inc(&bins[values[i] % 256]);
}

kernel void stencil(global const float* in, global float* out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    int i = y * width + x;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        out[i] = in[i];
    } else {
        out[i] = 0.5f * in[i] + 0.125f * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
    }
}

kernel void transpose(global const float* in, global float* out, int width, int height) {
    local float tile[TILE][TILE + 1];
    int lx = get_local_id(0), ly = get_local_id(1);
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height) tile[ly][lx] = in[y * width + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    x = get_group_id(1) * TILE + lx;
    y = get_group_id(0) * TILE + ly;
    if (x < height && y < width) out[y * height + x] = tile[lx][ly];
}

kernel void grey(global const uchar* rgb, global uchar* out, int pixels) {
    int i = get_global_id(0);
    if (i >= pixels) return;
    uchar level = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
    out[3 * i] = level;
    out[3 * i + 1] = level;
    out[3 * i + 2] = level;
}

kernel void spmv(global const int* starts, global const int* columns, global const float* values,
                 global const float* x, global float* y, int rows) {
    int row = get_global_id(0);
    if (row < rows) {
        float sum = 0.0f;
        for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j] * x[columns[j]];
        y[row] = sum;
    }
}

kernel void nbody(global const float4* bodies, global float4* pulls, local float4* tile, int n) {
    int i = get_global_id(0), me = get_local_id(0), size = get_local_size(0);
    float4 self = bodies[min(i, n - 1)];
    float4 pull = {0.0f, 0.0f, 0.0f, 0.0f};
    for (int start = 0; start < n; start += size) {
        if (start + me < n) tile[me] = bodies[start + me];
        barrier(CLK_LOCAL_MEM_FENCE);
        int count = min(size, n - start);
        for (int j = 0; j < count; j++) {
            float4 other = tile[j];
            float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
            float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
            float scale = other.w * inverse * inverse * inverse;
            pull.x += scale * dx;
            pull.y += scale * dy;
            pull.z += scale * dz;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) pulls[i] = pull;
}

#define GROUP 256

kernel void bitonic(global const uint* in, global uint* out, int n) {
    local uint keys[GROUP];
    int i = get_global_id(0), me = get_local_id(0);
    keys[me] = i < n ? in[i] : UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 2; k <= GROUP; k <<= 1) {
        for (int j = k >> 1; j > 0; j >>= 1) {
            int partner = me ^ j;
            if (partner > me) {
                uint a = keys[me], b = keys[partner];
                bool ascending = (me & k) == 0;
                if ((a > b) == ascending) {
                    keys[me] = b;
                    keys[partner] = a;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    if (i < n) out[i] = keys[me];
}

kernel void scan(global const uint* in, global uint* out, local uint* temp, int n) {
    int i = get_global_id(0), me = get_local_id(0), size = get_local_size(0);
    int to = 0, from = 1;
    temp[me] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int offset = 1; offset < size; offset *= 2) {
        to = 1 - to;
        from = 1 - from;
        if (me >= offset) {
            temp[to * size + me] = temp[from * size + me] + temp[from * size + me - offset];
        } else {
            temp[to * size + me] = temp[from * size + me];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) out[i] = temp[to * size + me];
}

#define WORK 4
#define BLOCK (TILE * WORK)

kernel void gemm(global const float* a, global const float* b, global float* c, int n) {
    local float a_tile[BLOCK][TILE], b_tile[TILE][BLOCK];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * BLOCK, top = get_group_id(1) * BLOCK;
    float sums[WORK][WORK];
    for (int i = 0; i < WORK; i++)
        for (int j = 0; j < WORK; j++) sums[i][j] = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        for (int i = 0; i < WORK; i++) {
            a_tile[y + i * TILE][x] = a[(top + y + i * TILE) * n + start + x];
            b_tile[y][x + i * TILE] = b[(start + y) * n + left + x + i * TILE];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) {
            float row[WORK];
            for (int j = 0; j < WORK; j++) row[j] = b_tile[k][x + j * TILE];
            for (int i = 0; i < WORK; i++) {
                float factor = a_tile[y + i * TILE][k];
                for (int j = 0; j < WORK; j++) sums[i][j] += factor * row[j];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < WORK; i++)
        for (int j = 0; j < WORK; j++) c[(top + y + i * TILE) * n + left + x + j * TILE] = sums[i][j];
}

kernel void hash(global const uint* in, global uint* out, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    uint w[16], h = in[i];
    for (int t = 0; t < 16; t++) w[t] = h + t * 0x9e3779b9u;
    for (int t = 0; t < 64; t++) {
        w[t & 15] = rotate(w[(t + 13) & 15] ^ w[(t + 8) & 15] ^ w[(t + 2) & 15] ^ w[t & 15], 1u);
        h = rotate(h, 5u) + w[t & 15];
    }
    out[i] = h;
}

kernel void grid_stride(global const float* x, global float* y, float a, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) y[i] = a * x[i] + y[i];
}

// These two use a little of a large buffer.

kernel void strided(global uint* counts, int stride, int n) {
    int i = get_global_id(0);
    if (i < n) counts[i * stride] += 1;
}

kernel void scatter(global const int* places, global uint* counts, int n) {
    int i = get_global_id(0);
    if (i < n) counts[places[i]] += 1;
}
