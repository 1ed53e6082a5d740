#pragma once

#include "foldwise/design/relabeling.hpp"

namespace foldwise {

/// The product of two confounds that explains most of the features, as one column, if it explains
/// several times more than products typically do. Otherwise there is no column.
///
/// Confound regression leaves such a product in the features. Few units cannot show that their
/// targets follow it too, rather than one of the many others, but all rows of all features can show
/// which one could do harm. What the targets explain is set aside, or an effect would choose it.
Matrix product_in_features(const Study& study, const FeatureSample& features);

}  // namespace foldwise
