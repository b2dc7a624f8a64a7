#include "core/sampling/summits.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "core/parallel.h"
#include "core/sampling/cloud.h"
#include "core/sampling/diagnostics.h"

namespace tiderace {
namespace {

constexpr int kMostCompared = 1500;  // draws; comparing them costs the square of their number
constexpr int kCandidates = 12;      // of each kind tested for a valley, at an effort of 1
constexpr int kMostSummits = 4;      // likewise
// Hills are sought at this multiple of `beta`. While draws still fall on a narrow hill, the prior's
// slope hides it at their own temperature.
constexpr double kForesight = 30;
constexpr double kHopelessDepth = 20;  // nats below the typical draw, where a hill is given up

double height(const Point& point, double beta) {
  return beta * point.log_likelihood + log_standard_normal(point.score);
}

Vector heights(const Points& points, double beta) {
  Vector result(points.size());
  for (int i = 0; i < points.size(); ++i) result[i] = height(points[i], beta);
  return result;
}

// The indices of the finite values, largest first. Of equal values only one is kept, since a
// rejected move repeats its point.
std::vector<int> descending(const Vector& x) {
  std::vector<int> order;
  for (int i = 0; i < x.size(); ++i) {
    if (std::isfinite(x[i])) order.push_back(i);
  }
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return x[a] > x[b]; });
  order.erase(std::unique(order.begin(), order.end(), [&](int a, int b) { return x[a] == x[b]; }),
              order.end());
  return order;
}

// For points in columns, highest first: the nearest higher one, and the squared distance to it.
// On a slope that is a neighbour. From the top of a hill it is on another hill, and far away.
struct NearestHigher {
  std::vector<int> index;
  Vector distance;

  explicit NearestHigher(const Matrix& points)
      : index(points.cols()), distance(Vector::Constant(points.cols(), kInfinity)) {
    const Eigen::ArrayXXf rows = points.transpose().cast<float>();
    for (int i = 1; i < points.cols(); ++i) {
      const Eigen::ArrayXf to_higher = squared_distances(rows, i, i);
      const float least = to_higher.minCoeff();
      distance[i] = least;
      index[i] =
          int(std::find(to_higher.data(), to_higher.data() + i - 1, least) - to_higher.data());
    }
  }

  // Highest first. In many dimensions the most isolated points are mere outliers, so as many again
  // are taken from among the highest.
  std::vector<int> most_isolated(int count) const {
    std::set<int> chosen;
    for (const Eigen::Index among : {distance.size(), distance.size() / 8}) {
      const std::vector<int> order = descending(distance.head(among));
      chosen.insert(order.begin(), order.begin() + std::min(count, int(order.size())));
    }
    return {chosen.begin(), chosen.end()};
  }
};

// Greedy steps along differences between draws, which have the posterior's shape.
Point climb(Point point, const Target& target, const Points& draws, double beta, int steps,
            Random& random) {
  double reach = 0.5 / std::sqrt(target.dimension());
  for (int i = 0; i < steps; ++i) {
    const int from = random.below(draws.size());
    const int to = random.below(draws.size());
    const Point next = target.evaluate(
        point.score + reach * (draws.score.col(to) - draws.score.col(from)), random.key());
    const bool higher = height(next, beta) > height(point, beta);
    if (higher) point = next;
    reach *= higher ? 1.5 : 0.87;  // steady when a quarter of the steps succeed
  }
  return point;
}

}  // namespace

Points Summits::survey(const Target& target, const Points& draws, double beta, double effort,
                       Key key, int threads) {
  Points all = draws.pick(spaced(draws.size(), kMostCompared));
  const double typical = median(heights(all, beta));
  if (points_.size() > 0) all.append(points_);
  const double cold = kForesight * beta;
  all = all.pick(descending(heights(all, cold)));
  if (all.size() == 0) return {};

  const Matrix root = lower_root(covariance(draws.score));
  const NearestHigher higher(root.triangularView<Eigen::Lower>().solve(all.score));
  const std::vector<int> candidates = higher.most_isolated(int(std::ceil(effort * kCandidates)));

  // A candidate is on a hill of its own if the way to the nearest higher point leads down.
  std::vector<char> apart(candidates.size());
  parallel_for(int(candidates.size()), threads, [&](int i) {
    const Point from = all[candidates[i]];
    const Vector way = all.score.col(higher.index[candidates[i]]) - from.score;
    const Point between = target.evaluate(from.score + way / 3, Random(derive(key, i)).key());
    apart[i] = char(height(between, cold) < height(from, cold));
  });
  evaluations_ += double(candidates.size());
  std::vector<int> tops{0};
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const bool promising = height(all[candidates[i]], beta) > typical - kHopelessDepth;
    if (apart[i] != 0 && promising && double(tops.size()) < std::max(1.0, effort) * kMostSummits)
      tops.push_back(candidates[i]);
  }
  points_ = all.pick(tops);
  if (points_.size() == 1) return {};

  const int steps = 2 * target.dimension() + 8;
  parallel_for(points_.size(), threads, [&](int i) {
    Random random(derive(~key, i));
    points_.set(i, climb(points_[i], target, draws, cold, steps, random));
  });
  evaluations_ += steps * points_.size();
  std::vector<int> rivals;
  for (int i = 0; i < points_.size(); ++i) {
    if (height(points_[i], beta) > typical) rivals.push_back(i);
  }
  return rivals.size() > 1 ? points_.pick(rivals) : Points();
}

}  // namespace tiderace
