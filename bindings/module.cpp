#include "bindings.hpp"

NB_MODULE(_core, module) {
  using namespace foldwise::python;
  bind_runtime(module);
  bind_design(module);
  bind_neighborhoods(module);
  bind_confounds(module);
  bind_models(module);
  bind_posthoc(module);
  bind_inference(module);
  bind_information(module);
  bind_compare(module);
  bind_group(module);
  bind_decode(module);
  bind_audit(module);
  bind_decode_map(module);
  bind_encode(module);
}
