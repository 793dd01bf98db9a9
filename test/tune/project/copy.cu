#include <tiles.cuh>

KERNEL copy(const Sum *In, Sum *Out) { *Out = *In; }
