/* Includes LOOP for one vector instruction set of each_isa.h, in f64 and in f32. */
#define TYPE f64, double, double, (double)
#define LANES F64_LANES
#define LANE_BITS int64_t
#include LOOP
#undef TYPE
#undef LANES
#undef LANE_BITS

#define TYPE f32, float, float, (float)
#define LANES 8 /* Few rows or blocks would fill 16 lanes. */
#define LANE_BITS int32_t
#include LOOP
#undef TYPE
#undef LANES
#undef LANE_BITS

#undef INSTANCE
#undef TARGET
#undef F64_LANES
