#include "bindings.hpp"
#include "foldwise/design/relabeling.hpp"

namespace foldwise::python {
namespace {

void bind_study(nb::module_& module) {
  nb::enum_<Task>(module, "Task")
      .value("classification", Task::classification)
      .value("regression", Task::regression);
  nb::enum_<ConfoundKind>(module, "ConfoundKind")
      .value("automatic", ConfoundKind::automatic)
      .value("number", ConfoundKind::number)
      .value("category", ConfoundKind::category);
  nb::class_<Division>(module, "Division")
      .def("__init__",
           [](Division* self, const IndexArray& codes, std::vector<std::string> names) {
             new (self) Division{to_indices(codes), std::move(names)};
           })
      .def_ro("names", &Division::names);
  nb::class_<Confounds>(module, "Confounds")
      .def(nb::init<Matrix, std::vector<ConfoundKind>, std::vector<std::string>>())
      .def_ro("values", &Confounds::values)
      .def_ro("kinds", &Confounds::kinds)
      .def_ro("names", &Confounds::names);
  nb::class_<Study>(module, "Study")
      .def(nb::init<>())
      .def(nb::init<Study>())
      .def_rw("task", &Study::task)
      .def_rw("targets", &Study::targets)
      .def_rw("class_names", &Study::class_names)
      .def_rw("confounds", &Study::confounds)
      .def_rw("groups", &Study::groups)
      .def_rw("blocks", &Study::blocks)
      .def("set_uses", [](Study& study, const IndexArray& uses) { study.uses = to_indices(uses); })
      .def("complete_rows",
           [](const Study& study) { return to_array(complete_rows(study, study.n_rows()).rows); });
  module.def("infer_task", [](const Matrix& targets) { return infer_task(targets); });
}

void bind_folds(nb::module_& module) {
  nb::enum_<FoldRequest>(module, "FoldRequest")
      .value("automatic", FoldRequest::automatic)
      .value("leave_one_out", FoldRequest::leave_one_out)
      .value("leave_one_per_class", FoldRequest::leave_one_per_class)
      .value("custom", FoldRequest::custom);
  nb::enum_<FoldKind>(module, "FoldKind")
      .value("stratified", FoldKind::stratified)
      .value("leave_one_out", FoldKind::leave_one_out)
      .value("leave_one_group_out", FoldKind::leave_one_group_out)
      .value("group_sets", FoldKind::group_sets)
      .value("contiguous", FoldKind::contiguous)
      .value("contiguous_by_class", FoldKind::contiguous_by_class)
      .value("train_and_test", FoldKind::train_and_test)
      .value("custom", FoldKind::custom);
  nb::class_<Split>(module, "Split")
      .def("__init__",
           [](Split* self, const IndexArray& train, const IndexArray& test) {
             new (self) Split{to_indices(train), to_indices(test)};
           })
      .def_prop_ro("train", [](const Split& split) { return to_array(split.train); })
      .def_prop_ro("test", [](const Split& split) { return to_array(split.test); });
  nb::class_<FoldOptions>(module, "FoldOptions")
      .def(nb::init<>())
      .def_rw("request", &FoldOptions::request)
      .def_rw("n_folds", &FoldOptions::n_folds)
      .def_rw("n_repeats", &FoldOptions::n_repeats)
      .def_rw("custom", &FoldOptions::custom);
  nb::class_<Folds>(module, "Folds")
      .def_ro("kind", &Folds::kind)
      .def_ro("n_repeats", &Folds::n_repeats);
}

void bind_relabelings(nb::module_& module) {
  nb::enum_<RelabelingKind>(module, "RelabelingKind")
      .value("rows", RelabelingKind::rows)
      .value("rows_within_folds", RelabelingKind::rows_within_folds)
      .value("rows_within_groups", RelabelingKind::rows_within_groups)
      .value("groups", RelabelingKind::groups)
      .value("blocks", RelabelingKind::blocks)
      .value("shifts", RelabelingKind::shifts)
      .value("surrogates", RelabelingKind::surrogates);
  nb::class_<Relabelings>(module, "Relabelings")
      .def_ro("kind", &Relabelings::kind)
      .def_ro("count", &Relabelings::count)
      .def_ro("exhaustive", &Relabelings::exhaustive)
      .def_ro("carries_folds", &Relabelings::carries_folds)
      .def_prop_ro("conditional", &Relabelings::is_conditional);
}

}  // namespace

void bind_design(nb::module_& module) {
  bind_study(module);
  bind_folds(module);
  bind_relabelings(module);
}

}  // namespace foldwise::python
