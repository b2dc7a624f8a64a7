// A passage density convolved with a truncated normal non-decision time.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "exact/passage/pieces.h"

TIDERACE_LANES_BEGIN

class TruncatedNormal {
 public:
  explicit TruncatedNormal(const NonDecision& time)
      : mean(time.mean),
        sd(std::max(time.sd, 1e-5F)),
        lower(time.lower),
        mode(std::max(mean, lower)),
        cut_((mode - mean) / sd) {
    const Real kept =
        cut_ > 0 ? kInverseSqrtTwoPi * mills_ratio(cut_) : normal_cdf((mean - lower) / sd);
    log_peak = log(kInverseSqrtTwoPi / (sd * kept))[0];
  }

  // Counted from the mode, as the cut may lie many SDs above the mean. Ignores the cut itself.
  TIDERACE_INLINE Real log_shape(Real past_mode) const {
    const Real z = past_mode * (1 / sd);
    return z * fma(z, -0.5F, -cut_);
  }
  TIDERACE_INLINE Real log_slope(Real past_mode) const {
    return fma(past_mode, 1 / sd, cut_) * (-1 / sd);
  }

  TIDERACE_INLINE Real log_density(Real t) const {
    return select(t < lower, kLogZero, log_peak + log_shape(t - mode));
  }

  // The probability between two times.
  TIDERACE_INLINE Real mass(Real from, Real to) const {
    const Real low = clamp(from, lower, mode + 20 * sd) - mode;
    const Real high = clamp(to, lower, mode + 20 * sd) - mode;
    const Real peak =
        select((low < 0.0F) & (high >= 0.0F), exp(log_peak) * (sd / kInverseSqrtTwoPi), 0.0F);
    return max(peak + (signed_tail(low) - signed_tail(high)), 0.0F);
  }

  float mean;
  float sd;
  float lower;
  float mode;
  float log_peak;

 private:
  TIDERACE_INLINE Real signed_tail(Real past_mode) const {
    const Real tail =
        exp(log_peak + log_shape(past_mode)) * sd * mills_ratio(abs(past_mode * (1 / sd) + cut_));
    return select(past_mode < 0.0F, -tail, tail);
  }

  float cut_;  // in SDs above the mean, or 0
};

class NormalConvolution {
 public:
  NormalConvolution(const PassagePieces& pieces, const TruncatedNormal& normal)
      : pieces_(pieces), normal_(normal) {
    for (int at = 0; at < pieces.count; at += kLanes) {
      const PassagePiece piece = pieces.lanes(at);
      store(log(clamp((piece.end - piece.begin) * (1 / normal.sd), 1e-12F, 1.0F)), log_width_ + at);
    }
  }

  // At increasing times.
  Real log_density(Real rt) const {
    int chosen[PassagePieces::kMaxPieces];
    const int count = select_pieces(rt, chosen);
    Real scale = kLogZero;
    for (int k = 0; k < count; ++k)
      scale = max(highest(pieces_.one(chosen[k]), rt) + log_width_[chosen[k]], scale);
    Real total = 0.0F;
    for (int k = 0; k < count; ++k) {
      PassagePiece piece = pieces_.one(chosen[k]);
      const Real top = highest(piece, rt) - scale;
      const Mask counts =
          (top > kNegligible - log_width_[chosen[k]]) & (rt - normal_.lower > piece.begin);
      if (!any(counts)) continue;
      const bool narrow = piece.end[0] - piece.begin[0] < 0.25F * normal_.sd;
      piece.end = clamp(rt - normal_.lower, piece.begin, piece.end);
      total += select(
          counts, narrow ? narrow_part(piece, rt, scale) : wide_part(piece, rt, scale, top), 0.0F);
    }
    const Real head_end = min(rt - normal_.lower, pieces_.curve.grid.shape.first);
    const Real past_mode = rt - normal_.mode - max(head_end, 0.0F);
    const Real head = pieces_.curve.head_log_mass(head_end, -normal_.log_slope(past_mode)) +
                      normal_.log_shape(past_mode);
    return normal_.log_peak + log_add(scale + log(total), head);
  }

 private:
  static constexpr float kNegligible = -13;

  // The product of a piece and the normal is a normal curve, which peaks at crest().
  TIDERACE_INLINE Real crest(const PassagePiece& piece, Real rt) const {
    return fma(piece.slope, normal_.sd * normal_.sd, rt - normal_.mean);
  }
  TIDERACE_INLINE Real exponent(const PassagePiece& piece, Real rt, Real t) const {
    return piece.log_density(t) + normal_.log_shape((rt - normal_.mode) - t);
  }
  TIDERACE_INLINE Real highest(const PassagePiece& piece, Real rt) const {
    const Real end = min(piece.end, rt - normal_.lower);
    return select(end > piece.begin, exponent(piece, rt, clamp(crest(piece, rt), piece.begin, end)),
                  kLogZero);
  }

  // Pieces are ranked by mass: those of the first microseconds can be very high yet hold little.
  TIDERACE_INLINE Real importance(int at, float rt) const {
    return highest(pieces_.lanes(at), rt) + load(log_width_ + at);
  }

  // Lists the pieces that matter for increasing times. Later times draw on later pieces, so the
  // first and the last decide.
  int select_pieces(Real rt, int* chosen) const {
    Real best[2] = {kLogZero, kLogZero};
    for (int at = 0; at < pieces_.count; at += kLanes) {
      best[0] = max(importance(at, rt[0]), best[0]);
      best[1] = max(importance(at, rt[kLanes - 1]), best[1]);
    }
    const float least[2] = {largest(best[0]) + kNegligible, largest(best[1]) + kNegligible};
    Real from = -kLogZero;
    Real to = 0.0F;
    for (int at = 0; at < pieces_.count; at += kLanes) {
      const PassagePiece piece = pieces_.lanes(at);
      from = min(select(importance(at, rt[0]) >= least[0], piece.begin, -kLogZero), from);
      to = max(select(importance(at, rt[kLanes - 1]) >= least[1], piece.begin, 0.0F), to);
    }
    from = -largest(-from);
    to = largest(to);
    int count = 0;
    for (int at = 0; at < pieces_.count; at += kLanes) {
      const PassagePiece piece = pieces_.lanes(at);
      for (unsigned bits = lane_bits((piece.begin >= from) & (piece.begin <= to)); bits != 0;
           bits &= bits - 1) {
        chosen[count++] = at + __builtin_ctz(bits);
      }
    }
    return count;
  }

  TIDERACE_INLINE Real narrow_part(const PassagePiece& piece, Real rt, Real scale) const {
    const Real width = piece.end - piece.begin;
    const Real middle = fma(width, 0.5F, piece.begin);
    const Real change =
        abs(width * (piece.slope - normal_.log_slope((rt - normal_.mode) - middle)));
    const Real sag = width * width * (1 / (24 * normal_.sd * normal_.sd));
    return width * mean_decay(change) *
           exp(fma(change, 0.5F, exponent(piece, rt, middle) - scale) - sag);
  }

  TIDERACE_INLINE Real wide_part(const PassagePiece& piece, Real rt, Real scale, Real top) const {
    const Real peak = crest(piece, rt);
    const Real from = (piece.begin - peak) * (1 / normal_.sd);
    const Real to = (piece.end - peak) * (1 / normal_.sd);
    const Real left = exp(exponent(piece, rt, piece.begin) - scale) * mills_ratio(abs(from));
    const Real right = exp(exponent(piece, rt, piece.end) - scale) * mills_ratio(abs(to));
    const Real tails = select(from < 0.0F, -left, left) - select(to < 0.0F, -right, right);
    return normal_.sd * max(tails + select((from < 0.0F) & (to >= 0.0F),
                                           exp(top) * (1 / kInverseSqrtTwoPi), 0.0F),
                            0.0F);
  }

  const PassagePieces& pieces_;
  const TruncatedNormal& normal_;
  alignas(64) float log_width_[PassagePieces::kMaxPieces];  // in SDs, up to 1
};

TIDERACE_LANES_END
