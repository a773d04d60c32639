/* The element type T, its bits U, and their vectors TV and UV of WIDTH lanes. */

#define TV PASTE(T, WIDTH)
#define UV PASTE(U, WIDTH)
#define AS_T PASTE(as_, T)
#define AS_U PASTE(as_, U)
#define AS_TV PASTE(as_, TV)
#define AS_UV PASTE(as_, UV)
#define VLOAD PASTE(vload, WIDTH)
#define VSTORE PASTE(vstore, WIDTH)

/* LOAD and STORE move a vector at a multiple of WIDTH elements. NVIDIA splits vload into scalar
 * loads; CPU drivers may hold a caller's buffer at any alignment. */
#ifdef CLAMBER_NV_ARCH
#define LOAD(at) (*(__global const TV *)(at))
#define STORE(vector, at) (*(__global TV *)(at) = (vector))
#else
#define LOAD(at) VLOAD(0, at)
#define STORE(vector, at) VSTORE(vector, 0, at)
#endif

/* A vector whose lanes can be indexed. */
typedef union { TV all; T lane[WIDTH]; } Lanes;
typedef union { UV all; U lane[WIDTH]; } BitLanes;

#define SIGN_BIT ((U)1 << (sizeof(U) * 8 - 1))
#define ALL_BITS (~(U)0)

/* ORDER maps the bits of a T, or a vector of them, to an unsigned key that sorts as the values do.
 * Both zeros get one key, and every NaN the highest. LAST_BITS has the highest key. */
#if IS_FLOAT
#define MAGNITUDE(bits) ((bits) & ~SIGN_BIT)
#define IS_NAN(bits) (MAGNITUDE(bits) > AS_U((T)INFINITY))
#define ORDER(bits)                                                                                \
    (IS_NAN(bits) ? (bits) | ALL_BITS : (bits) >= SIGN_BIT ? -(bits) : (bits) | SIGN_BIT)
#define LAST_BITS (~SIGN_BIT)
#elif IS_SIGNED
#define ORDER(bits) ((bits) ^ SIGN_BIT)
#define LAST_BITS (~SIGN_BIT)
#else
#define ORDER(bits) (bits)
#define LAST_BITS ALL_BITS
#endif

/* The type that sums are taken in: integers wrap, which only unsigned ones may. */
#if IS_FLOAT
#define SUM T
#else
#define SUM U
#endif
#define SUMV PASTE(SUM, WIDTH)
#define AS_SUM PASTE(as_, SUM)
#define AS_SUMV PASTE(as_, SUMV)
