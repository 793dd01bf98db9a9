//===- Gpu.cpp - The GPU whose code path is under test --------------------===//

#include "Gpu.h"

namespace emulated {

#if defined(__gfx90a__) || defined(__gfx942__)
const Gpu Target{64, Fp8Format::Fnuz};
#elif defined(__gfx950__)
const Gpu Target{64, Fp8Format::Ocp};
#elif defined(__GFX11__) || defined(__gfx1201__) || defined(__gfx1250__)
const Gpu Target{32, Fp8Format::Ocp};
#endif

} // namespace emulated
