include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.cpp)
add_library(foldwise STATIC ${sources})
add_library(foldwise::foldwise ALIAS foldwise)
compile_by_folder(foldwise)
target_compile_features(foldwise PUBLIC cxx_std_20)
target_compile_options(foldwise PRIVATE -Wall -Wextra -fno-math-errno -fno-trapping-math)
target_include_directories(foldwise PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Matrices cross the library's boundary, so a caller built with -march=native must allocate alike.
target_compile_definitions(foldwise PUBLIC EIGEN_MAX_ALIGN_BYTES=64)
target_link_libraries(foldwise PUBLIC Eigen3::Eigen PRIVATE Threads::Threads)
set_target_properties(foldwise PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

set(FOLDWISE_HAS_LAPACK OFF)
if(FOLDWISE_USE_LAPACK)
  find_package(LAPACK)
  if(LAPACK_FOUND)
    set(FOLDWISE_HAS_LAPACK ON)
    target_link_libraries(foldwise PRIVATE LAPACK::LAPACK)
    set_source_files_properties(src/linalg/blas.cpp PROPERTIES COMPILE_DEFINITIONS FOLDWISE_SYSTEM_LAPACK)
  endif()
endif()

function(add_kernels set)
  add_library(kernels_${set} OBJECT src/linalg/kernels/table.cpp)
  target_compile_features(kernels_${set} PRIVATE cxx_std_20)
  target_compile_options(kernels_${set} PRIVATE -Wall -Wextra -O3 -ffp-contract=fast -fno-math-errno
                                                -fno-trapping-math -fno-exceptions ${ARGN})
  target_compile_definitions(kernels_${set} PRIVATE FOLDWISE_SET=${set} FOLDWISE_SET_NAME="${set}")
  target_include_directories(kernels_${set} PRIVATE include)
  set_target_properties(kernels_${set} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_sources(foldwise PRIVATE $<TARGET_OBJECTS:kernels_${set}>)
endfunction()

add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mavx512f -mavx512dq -mfma)
  set_source_files_properties(src/linalg/instruction_sets.cpp PROPERTIES COMPILE_DEFINITIONS FOLDWISE_X86)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/foldwise)
configure_package_config_file(foldwiseConfig.cmake.in foldwiseConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(foldwiseConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS foldwise EXPORT foldwiseTargets ARCHIVE COMPONENT cpp)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT cpp)
install(EXPORT foldwiseTargets NAMESPACE foldwise:: DESTINATION ${package_folder} COMPONENT cpp)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/foldwiseConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/foldwiseConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT cpp)
