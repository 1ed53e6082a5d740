// Times one analysis through the C++ interface, for benchmarks/interfaces.py.
//
//   time_analyses ANALYSIS FOLDER
//
// It prints the least seconds of a few runs, and a figure that Python's must equal. Each matrix in
// the folder is a file of doubles: the numbers of rows and columns, and then the rows.
#include <array>
#include <chrono>
#include <filesystem>
#include <foldwise/analysis/audit.hpp>
#include <foldwise/analysis/compare.hpp>
#include <foldwise/analysis/decode_map.hpp>
#include <foldwise/analysis/encode.hpp>
#include <foldwise/analysis/group.hpp>
#include <foldwise/analysis/rdm.hpp>
#include <foldwise/posthoc/model.hpp>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>

namespace fw = foldwise;

namespace {

constexpr fw::Index kTimes = 50;
constexpr fw::Index kRuns = 10;

fw::Matrix read(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  std::array<double, 2> shape{};
  file.read(reinterpret_cast<char*>(shape.data()), sizeof(shape));
  fw::Matrix values(static_cast<fw::Index>(shape[0]), static_cast<fw::Index>(shape[1]));
  file.read(reinterpret_cast<char*>(values.data()), values.size() * fw::Index{sizeof(double)});
  return values;
}

struct Input {
  fw::Matrix features;
  fw::Matrix targets;
  fw::Matrix confounds;

  [[nodiscard]] fw::FeatureView view() const { return fw::FeatureView::of(features); }

  [[nodiscard]] fw::Study in_runs(fw::Task task = fw::Task::classification) const {
    fw::Study study;
    study.task = task;
    study.targets = targets;
    for (fw::Index row = 0; row < targets.rows(); ++row) {
      study.groups.codes.push_back(row * kRuns / targets.rows());
    }
    return study;
  }
};

fw::DecodeOptions without_null() {
  fw::DecodeOptions options;
  options.n_permutations = 0;
  return options;
}

double decode(const Input& input) {
  fw::Study study = input.in_runs();
  study.confounds.values = input.confounds;
  return fw::decode(input.view(), study, *fw::make_lda()).metrics[0].score;
}

double over_time(const Input& input) {
  fw::MapOptions map;
  map.neighborhoods.resize(kTimes);
  for (fw::Index column = 0; column < input.features.cols(); ++column) {
    map.neighborhoods[column % kTimes].push_back(column);
  }
  return fw::decode_map(input.view(), input.in_runs(), *fw::make_lda(), without_null(), map)
      .metrics[0]
      .score.maxCoeff();
}

double audit(const Input& input) {
  fw::Study study = input.in_runs();
  study.confounds.values = input.confounds;
  return fw::audit(input.view(), study, *fw::make_lda()).decoding.metrics[0].score;
}

double posthoc(const Input& input) {
  fw::PostHocOptions options;
  fw::Recipe& recipe = options.recipe;
  recipe.n_features = input.features.cols();
  recipe.times = fw::Vector::LinSpaced(kTimes, 0, kTimes - 1);
  recipe.covariance.kind = fw::CovarianceKind::kronecker;
  recipe.covariance.parameters = {{0.9, 0.9}, {0.5, 0.5}};
  recipe.patterns.emplace_back().parameters = {{10, 10}, {5, 5}};
  return fw::decode(input.view(), input.in_runs(fw::Task::regression), *fw::make_posthoc(options),
                    without_null())
      .metrics[0]
      .score;
}

double group(const Input& input) {
  const fw::GroupScores scores{input.features, fw::Vector::Zero(input.features.rows())};
  fw::GroupOptions options;
  options.n_permutations = 1000;
  fw::group_sign_flips(scores, {}, options);
  return fw::group_mean(scores).score.maxCoeff();
}

double encode(const Input& input) {
  fw::Matrix predictions(input.targets.rows(), input.targets.cols());
  fw::Matrix weights(input.features.cols(), input.targets.cols());
  fw::Study study;
  study.groups = input.in_runs().groups;
  fw::EncodeOptions options;
  options.folds.n_folds = 5;
  options.trials = study.groups.codes;
  return fw::encode({{"features", input.view()}}, fw::FeatureView::of(input.targets), study,
                    options, {{predictions.data()}, {weights.data()}, {}})
      .models[0]
      .scores.mean();
}

double compare(const Input& input) {
  fw::Predictions predictions;
  predictions.models = {input.view(), fw::FeatureView::of(input.confounds)};
  predictions.names = {"a", "b"};
  predictions.observed = fw::FeatureView::of(input.targets);
  return fw::compare(predictions, {}).estimate.row(fw::kMi).mean();
}

double rdm(const Input& input) {
  const auto n_conditions = static_cast<fw::Index>(input.targets.maxCoeff()) + 1;
  fw::Matrix distances(n_conditions, n_conditions);
  fw::rdm(input.view(), input.in_runs(), {}, distances.data());
  return distances(0, 1);
}

}  // namespace

int main(int n_arguments, char** arguments) try {
  if (n_arguments != 3) {
    throw std::invalid_argument("Usage: time_analyses ANALYSIS FOLDER");
  }
  const auto analysis =
      std::map<std::string, double (*)(const Input&)>{
          {"decode", decode}, {"time", over_time}, {"audit", audit},     {"posthoc", posthoc},
          {"group", group},   {"encode", encode},  {"compare", compare}, {"rdm", rdm}}
          .at(arguments[1]);
  const std::filesystem::path folder = arguments[2];
  const Input input{read(folder / "X.bin"), read(folder / "y.bin"), read(folder / "c.bin")};
  double least = fw::kInfinity;
  double spent = 0;
  double figure = 0;
  for (int run = 0; run < 9 && spent < 1; ++run) {
    const auto start = std::chrono::steady_clock::now();
    figure = analysis(input);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    least = std::min(least, taken.count());
    spent += taken.count();
  }
  std::cout << std::setprecision(15) << least << ' ' << figure << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
