find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS ${sources})
compile_by_folder(_core)
target_compile_options(_core PRIVATE -Wall -Wextra)
target_link_libraries(_core PRIVATE foldwise::foldwise)
install(TARGETS _core LIBRARY DESTINATION foldwise COMPONENT python)
