/* each_type.h includes this file for each value type, to cover both index widths. */
#define INDEX int32_t
#define INSTANCE 32
#include TEMPLATE
#undef INDEX
#undef INSTANCE

#define INDEX int64_t
#define INSTANCE 64
#include TEMPLATE
#undef INDEX
#undef INSTANCE
#undef TYPE
