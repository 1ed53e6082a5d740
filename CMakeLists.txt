cmake_minimum_required(VERSION 3.22)

file(STRINGS src/foldwise/__init__.py version_line REGEX "^__version__")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(foldwise VERSION ${version} LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" OR MSVC)
  message(FATAL_ERROR "foldwise needs GCC or Clang with GCC's options, for its SIMD kernels, but the "
                      "compiler is ${CMAKE_CXX_COMPILER}. Choose one with CXX, or on Windows use WSL.")
endif()

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

option(FOLDWISE_BUILD_TESTS "Build the C++ tests" OFF)
option(FOLDWISE_UNITY "Compile the files of each folder together" ON)
if(SKBUILD)
  # The Python package takes SciPy's BLAS and LAPACK when it is imported.
  option(FOLDWISE_USE_LAPACK "Use the system's LAPACK if there is one" OFF)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.metadata as m; print(m.distribution('cmeel-eigen').locate_file('cmeel.prefix'))"
    OUTPUT_VARIABLE cmeel_prefix OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
else()
  option(FOLDWISE_USE_LAPACK "Use the system's LAPACK if there is one" ON)
endif()

find_package(Eigen3 REQUIRED NO_MODULE PATHS ${cmeel_prefix})
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "foldwise needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
endif()

# Most of a file's time goes into Eigen's templates, which files that are compiled together share.
# That about halves a whole build, but a change then costs its whole folder.
function(compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${FOLDWISE_UNITY} UNITY_BUILD_MODE GROUP)
  # GCC takes an included source for a header.
  target_compile_options(${target} PRIVATE $<$<AND:$<BOOL:${FOLDWISE_UNITY}>,$<CXX_COMPILER_ID:GNU>>:-Wno-subobject-linkage>)
endfunction()

add_subdirectory(core)
if(SKBUILD)
  add_subdirectory(bindings)
endif()
if(FOLDWISE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(core/tests)
  add_subdirectory(benchmarks/cpp)
endif()
