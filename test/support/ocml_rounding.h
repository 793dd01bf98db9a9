// HIP's headers up to 6.4 call these before they declare them, and rely on
// declarations that Clang 23's own headers have dropped.

extern "C" {
__attribute__((device, const)) double __ocml_ceil_f64(double);
__attribute__((device, const)) double __ocml_floor_f64(double);
__attribute__((device, const)) double __ocml_rint_f64(double);
}
