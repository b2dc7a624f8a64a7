// The free term and the kernel of the Volterra equation.
#pragma once

#include "exact/course/outlook.h"

TIDERACE_LANES_BEGIN

// The density of leaving a strip under a constant drift, and its counterpart for a lone bound.
// Either gives a valid equation. Images of the far bound keep late times free of cancellation, but
// cause it when the tangent starts well outside the strip, so each time picks its own.
class TangentFlux {
 public:
  TIDERACE_INLINE TangentFlux(const Strip& strip, Real time, Mask imaged)
      : time_(time),
        inverse_(1.0F / time),
        size_(kInverseSqrtTwoPi * inverse_ * sqrt(inverse_)),
        imaged_(imaged),
        late_(imaged & (time > strip.settled)),
        strip_(strip) {}

  // `gap` is the distance to the bound that diffusion must cover, and `drift` is toward it.
  TIDERACE_INLINE Scaled operator()(Real gap, Real drift) const {
    const Real distance = fma(drift, time_, gap);
    Scaled flux = {distance * size_, -0.5F * gap * gap * inverse_};
    if (!all(late_))
      flux.factor = select(imaged_, strip_.images(inverse_, distance) * size_, flux.factor);
    if (any(late_)) {
      const Scaled modes = strip_.by_modes(time_, distance);
      flux.factor = select(late_, modes.factor, flux.factor);
      flux.exponent =
          select(late_, fma(drift, fma(drift, 0.5F * time_, gap), modes.exponent), flux.exponent);
    }
    return flux;
  }

  // From a bound to itself and to the other one, for both bounds, when the transient has moved by
  // `moved`. Mirror symmetry and shared powers make this much cheaper than four calls.
  TIDERACE_INLINE void between_bounds(Real moved, Real drift, Scaled& own,
                                      Scaled (&other)[2]) const {
    const float width = strip_.width;
    const Real lag = moved - drift * time_;
    const Real size = abs(lag);
    const Real sign = select(lag < 0.0F, -1.0F, 1.0F);
    Real same = size;
    Real across[2] = {width - lag, width + lag};
    own.exponent = -0.5F * moved * moved * inverse_;
#pragma GCC unroll 2
    for (int side = 0; side < 2; ++side) {
      const Real gap = width - kSide[side] * moved;
      other[side].exponent = -0.5F * gap * gap * inverse_;
    }
    const Real rate = (-2 * width) * inverse_;
    if (!all(late_)) {
      const Real near = quick_exp(rate * size);
      const Real far = select(imaged_, quick_exp(rate * (width - size)), 0.0F);
      same += far * fma((size + 2 * width) * near, near, size - 2 * width);
      const Real shape = fma(near, fma((3 * width - size) * far, far, -width - size), width - size);
#pragma GCC unroll 2
      for (int side = 0; side < 2; ++side) {
        across[side] = select(imaged_, kSide[side] * sign * shape, across[side]);
        other[side].exponent += select(imaged_, rate * min(kSide[side] * lag, 0.0F), 0.0F);
      }
    }
    same *= size_;
#pragma GCC unroll 2
    for (int side = 0; side < 2; ++side) other[side].factor = across[side] * size_;
    if (any(late_)) {
      const Strip::Modes modes = strip_.modes(time_, size);
      const Real common = -drift * fma(drift, 0.5F * time_, lag) - strip_.decay * time_;
      same = select(late_, modes.odd + modes.even, same);
      own.exponent = select(late_, common, own.exponent);
#pragma GCC unroll 2
      for (int side = 0; side < 2; ++side) {
        other[side].factor =
            select(late_, kSide[side] * sign * (modes.odd - modes.even), other[side].factor);
        other[side].exponent =
            select(late_, fma(drift, kSide[side] * width, common), other[side].exponent);
      }
    }
    own.factor = sign * same;
  }

 private:
  Real time_;
  Real inverse_;
  Real size_;
  Mask imaged_;
  Mask late_;
  const Strip& strip_;
};

TIDERACE_LANES_END
