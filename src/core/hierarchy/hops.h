// Steps toward the minor modes of one subject's likelihood. Those are common in real data: a few
// fast trials are either decisions, with a short non-decision time, or lapses, with a long one. A
// population can give such a mode real weight, and the proposals that are learnt from the chains
// know only the modes that those have met.
#pragma once

#include "core/record.h"

namespace tiderace {

// For `draws` of a subject's own posterior, in columns: the steps from their main mode to those
// that lie farthest from it. There may be none.
Matrix find_hops(const Matrix& draws);

}  // namespace tiderace
