// Passage densities by carrying the density of the evidence forward in time.
//
// The drift is constant within a step, so that the step's transition density is known exactly, and
// every term is positive. This is slower than the Volterra equation, but cannot cancel, however
// little survives a swing of the drift.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "exact/course/problem.h"
#include "exact/course/step.h"
#include "exact/passage/passage.h"

TIDERACE_LANES_BEGIN

// Surviving mass at points of the strip: exp(level) at each, divided among the rows of starts.
struct Survivors {
  // Zeroes a fresh table only; a step overwrites all of it.
  void resize(int points, int rows) {
    count = points;
    stride = round_up(points, kNodeBlock);
    if (int(height.size()) >= stride) return;
    height.resize(stride);
    level.resize(stride, kLogZero);
    share.resize(stride * rows);
    band.resize(stride / kLanes, {0, rows});
  }

  float time = 0;
  float shift = 0;
  int count = 0;
  int stride = 0;
  std::vector<float> height;  // above the lower bound
  std::vector<float> level;
  std::vector<float> share;
  // For each kLanes points, the rows that have a share. Early on, only nearby starts do.
  std::vector<std::pair<int, int>> band;
};

class CourseMarch {
 public:
  CourseMarch(const CourseProblem& problem, const TimeGrid& grid, float fineness, bool tails_only)
      : problem_(problem), grid_(grid), rows_(problem.rows()) {
    // Short steps need many points, so nodes are skipped unless the drift changes quickly there.
    const auto step_for = [&](float points) {
      return std::pow(
          problem.strip.width / (kSpacing * std::min(points * fineness, float(kMaxPoints))), 2.0F);
    };
    const float usual = step_for(64);
    const float least = step_for(tails_only ? 96 : 1024);
    const float end = problem.overrun().time;
    for (int i = 0; i < grid.size; i += kLanes) {
      store(problem.shift(load(grid.time + i)), shift_ + i);
      store(problem.slope(load(grid.time + i)), slope_ + i);
    }
    const NodeValues slopes(slope_, grid.size);
    for (int i = 0; i < grid.size; i += kLanes) {
      const Stencil slope = slopes.cells(i);
      const Real bend = (abs(slope.rise()) + abs(slope.second[0])) / load(grid.spacing + i);
      const Real step = exp(-0.667F * log(bend * (fineness / 0.1F)));
      store(select(load(grid.time + i) < end, clamp(step, least, usual), usual), shortest_ + i);
    }
    for (int i = grid.size - 2; i >= 0; --i) {
      shortest_[i] = std::min(
          shortest_[i], std::max(shortest_[i + 1], 0.5F * (shortest_[i + 1] + grid.spacing[i])));
    }
    const float range = problem.outermost(0) - problem.outermost(1);
    negligible_ = -13 - (rows_ > 1 ? std::min(30.0F, range * (std::abs(problem.drift) +
                                                              std::sqrt(problem.variance)))
                                   : 0);
    least_share_ = std::exp(negligible_ - 3);
  }

  float shortest_step() const { return shortest_[0]; }

  // Replaces the log densities that are NaN.
  void solve(Passage& passage) {
    int end = grid_.size;
    while (end > 0 &&
           !std::isnan(passage.log_density[0][end - 1] + passage.log_density[1][end - 1]))
      --end;
    begin();
    int node = 0;
    int stop = next_stop(-1);
    while (stop < grid_.size) {
      const int after = next_stop(stop);
      for (; node < grid_.size && grid_.time[node] < grid_.time[stop] + shortest_[stop]; ++node)
        leave(node, passage);
      if (node >= end) return;
      advance(stop, std::min(after, grid_.size - 1));
      stop = settled(stop) ? grid_.size : after;
    }
    for (; node < grid_.size; ++node) leave(node, passage);
  }

 private:
  // Between points, in SDs of a step's noise. The trapezoid rule is then exact to about 1e-6.
  static constexpr float kSpacing = 1.05F;

  int next_stop(int stop) const {
    const float ready = stop < 0 ? shortest_[0] : grid_.time[stop] + shortest_[stop];
    int next = stop + 1;
    while (next < grid_.size && grid_.time[next] < ready) ++next;
    return next;
  }

  // True when the transient is over, so that one step reaches every later time.
  bool settled(int stop) const {
    for (int node = stop; node < grid_.size; ++node) {
      if (std::abs(shift_[node] - shift_[stop]) > 1e-5F * problem_.bound) return false;
    }
    return true;
  }

  void begin() {
    now_.resize(problem_.starts, rows_);
    now_.shift = problem_.outlook.jump;
    for (int k = 0; k < problem_.starts; ++k) {
      now_.height[k] = problem_.bound + problem_.start[k] + problem_.outlook.jump;
      now_.level[k] = problem_.log_share[k];
      now_.share[problem_.row_of(k) * now_.stride + k] = 1;
    }
  }

  // The corners of the broken line are moved off the curve until it errs by zero on average.
  void advance(int stop, int after) {
    const float length = grid_.time[stop] - now_.time;
    const float following = std::max(grid_.time[after] - grid_.time[stop], shortest_[stop]);
    const float turn = (shift_[after] - shift_[stop]) / following -
                       (shift_[stop] - (last_stop_ < 0 ? now_.shift : shift_[last_stop_])) / length;
    const float width = problem_.strip.width;
    const float wanted = std::max(width / (kSpacing * std::sqrt(std::min(length, following))),
                                  std::min(2 * std::abs(turn) * width, 128.0F));
    next_.resize(round_up(int(std::min(wanted + 1, float(kMaxPoints))), kNodeBlock), rows_);
    next_.time = grid_.time[stop];
    next_.shift =
        shift_[stop] - (after > stop ? turn * length * following / (6 * (length + following)) : 0);
    const float spacing = width / float(next_.count + 1);
    for (int i = 0; i < next_.count; i += kLanes) {
      const Real to = (lane_index() + float(i + 1)) * spacing;
      store(to, next_.height.data() + i);
      arrive(StripStep(problem_.strip, length, (next_.shift - now_.shift) / length, to), i,
             spacing);
    }
    std::swap(now_, next_);
    last_stop_ = stop;
  }

  // The points that feed a block. Higher targets draw on higher points, so its ends decide.
  std::pair<int, int> sources(const StripStep& step) const {
    const auto exponent = [&](int lane, int j) {
      return step.exponent_at(lane, load(now_.height.data() + j), load(now_.level.data() + j));
    };
    Real low = kLogZero;
    Real high = kLogZero;
    for (int j = 0; j < now_.count; j += kLanes) {
      low = max(exponent(0, j), low);
      high = max(exponent(kLanes - 1, j), high);
    }
    const float least[2] = {largest(low) + negligible_, largest(high) + negligible_};
    int first = now_.count;
    int last = 0;
    for (int j = 0; j < now_.count; j += kLanes) {
      const unsigned needed =
          lane_bits((exponent(0, j) >= least[0]) | (exponent(kLanes - 1, j) >= least[1]));
      if (needed == 0) continue;
      first = std::min(first, j + __builtin_ctz(needed));
      last = j + 32 - __builtin_clz(needed);
    }
    return {first, std::min(last, now_.count)};
  }

  void arrive(const StripStep& step, int i, float spacing) {
    const float* height = now_.height.data();
    const float* level = now_.level.data();
    const auto [first, last] = sources(step);
    Real top = kLogZero;
    for (int j = first; j < last; ++j) top = max(step.exponent(height[j], level[j]), top);
    Real rows[CourseProblem::kMaxStarts];
    int low = rows_;
    int high = 0;
    for (int block = first / kLanes; block * kLanes < last; ++block) {
      low = std::min(low, now_.band[block].first);
      high = std::max(high, now_.band[block].second);
    }
    for (int k = low; k < high; ++k) rows[k] = 0.0F;
    Real total = 1e-30F;
    for (int j = first; j < last; ++j) {
      const Real mass = exp(step.exponent(height[j], level[j]) - top) * step.factor(height[j]);
      total += mass;
      const float* share = now_.share.data() + j;
      const auto [from, to] = now_.band[j / kLanes];
      for (int k = from; k < to; ++k) rows[k] = fma(mass, share[k * now_.stride], rows[k]);
    }
    store(top + log(total * spacing), next_.level.data() + i);
    const Real inverse = 1.0F / total;
    const Real least = total * least_share_;
    while (low < high && !any(rows[low] > least)) ++low;
    while (low < high && !any(rows[high - 1] > least)) --high;
    next_.band[i / kLanes] = {low, high};
    for (int k = low; k < high; ++k)
      store(rows[k] * inverse, next_.share.data() + k * next_.stride + i);
  }

  void leave(int node, Passage& passage) const {
    if (!std::isnan(passage.log_density[0][node] + passage.log_density[1][node])) return;
    const float length = grid_.time[node] - now_.time;
    const float chord = (shift_[node] - now_.shift) / length;
    const DriftWeight weight(grid_.time[node], problem_.drift, problem_.variance);
    for (int side = 0; side < 2; ++side) {
      if (!std::isnan(passage.log_density[side][node])) continue;
      float flux[kMaxPoints];
      const float scale = set_flux(side, length, chord, slope_[node] - chord, flux);
      const Real travel = kSide[side] * problem_.bound - shift_[node];
      float weights[CourseProblem::kMaxStarts];
      Real highest = kLogZero;
      for (int k = 0; k < rows_; k += kLanes) {
        const Real value = problem_.log_weight(weight, travel, load(problem_.start + k));
        highest = max(select(lane_index() < float(rows_ - k), value, kLogZero), highest);
        store(value, weights + k);
      }
      // The row of highest weight may hold next to nothing, so that the sum underflows at first.
      float top = largest(highest);
      float total = weighted_flux(flux, weights, top);
      for (int retry = 0; retry < 8 && total < 1e-20F; ++retry)
        total = weighted_flux(flux, weights, top -= 40);
      passage.log_density[side][node] =
          std::max(Passage::kLowestLogDensity, scale + top + std::log(total + 1e-37F));
    }
  }

  float weighted_flux(const float* flux, const float* log_weights, float top) const {
    float weights[CourseProblem::kMaxStarts];
    for (int k = 0; k < rows_; k += kLanes)
      store(exp(min(load(log_weights + k) - top, 80.0F)), weights + k);
    Real total = 0.0F;
    for (int j = 0; j < now_.count; j += kLanes) {
      Real share = 0.0F;
      const auto [from, to] = now_.band[j / kLanes];
      for (int k = from; k < to; ++k)
        share = fma(load(now_.share.data() + k * now_.stride + j), weights[k], share);
      total = fma(share, load(flux + j), total);
    }
    return sum(total);
  }

  // The flux follows the drift of the moment, not the chord. `reach` is the linear response to
  // their difference: exact for far points and narrow strips, and on average for near points.
  float set_flux(int side, float length, float chord, float excess, float* flux) const {
    const Strip& strip = problem_.strip;
    const float drift = kSide[side] * chord;
    const float near = 2.2F * length + length * length / (problem_.bound * problem_.bound);
    float exponent[kMaxPoints];
    Real top = kLogZero;
    for (int j = 0; j < now_.count; j += kLanes) {
      const Real height = load(now_.height.data() + j);
      const Real distance = side == 0 ? strip.width - height : height;
      const Scaled passage = strip.passage(length, distance);
      const Real reach = (kSide[side] * excess * length) / sqrt(fma(distance, distance, near));
      const Real gain = abs(reach) + sqrt(fma(reach, reach, 1.0F));
      const Real level = passage.exponent + drift * (distance - 0.5F * drift * length) +
                         load(now_.level.data() + j);
      top = max(level, top);
      store(level, exponent + j);
      store(max(passage.factor, 0.0F) * select(reach < 0.0F, 1.0F / gain, gain), flux + j);
    }
    const float scale = largest(top);
    for (int j = 0; j < now_.count; j += kLanes)
      store(load(flux + j) * exp(load(exponent + j) - scale), flux + j);
    return scale;
  }

  static constexpr int kMaxPoints = 1024;

  const CourseProblem& problem_;
  const TimeGrid& grid_;
  int rows_;

  int last_stop_ = -1;

  float shortest_[kMaxNodes];  // the least length of a step from each node
  float negligible_;
  float least_share_;
  Survivors now_;
  Survivors next_;
  float shift_[kMaxNodes];
  float slope_[kMaxNodes];
};

TIDERACE_LANES_END
