find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
# Two types of one name would link without complaint, and then share their destructors.
file(GLOB headers CONFIGURE_DEPENDS ../include/foldwise/*/*.hpp ../src/*/*.hpp)
list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"\n")
string(JOIN "" includes ${headers})
file(CONFIGURE OUTPUT all_headers.cpp CONTENT "${includes}")
add_executable(foldwise_tests ${sources} ${CMAKE_CURRENT_BINARY_DIR}/all_headers.cpp)
target_include_directories(foldwise_tests PRIVATE .)
target_compile_options(foldwise_tests PRIVATE -Wall -Wextra -O1)
target_link_libraries(foldwise_tests PRIVATE foldwise::foldwise GTest::gtest_main)
gtest_discover_tests(foldwise_tests DISCOVERY_MODE PRE_TEST)

# Only so that the example has a compile command; tools/test-install.sh builds it as a user would.
add_executable(decode_example EXCLUDE_FROM_ALL ../../examples/cpp/decode.cpp)
target_link_libraries(decode_example PRIVATE foldwise::foldwise)

# Code for a wide instruction set must not be there for the linker to pick for a narrower one.
foreach(set baseline avx2 avx512)
  if(TARGET kernels_${set})
    add_test(NAME Kernels.ShareNoCode.${set} COMMAND ${CMAKE_NM} -g $<TARGET_OBJECTS:kernels_${set}>)
    set_tests_properties(Kernels.ShareNoCode.${set} PROPERTIES PASS_REGULAR_EXPRESSION kKernels
                                                               FAIL_REGULAR_EXPRESSION " [TWu] ")
  endif()
endforeach()
