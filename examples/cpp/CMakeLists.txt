cmake_minimum_required(VERSION 3.22)
project(foldwise_example LANGUAGES CXX)

find_package(foldwise REQUIRED)
add_executable(decode_example decode.cpp)
target_link_libraries(decode_example PRIVATE foldwise::foldwise)
