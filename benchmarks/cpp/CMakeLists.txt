foreach(name analyses kernels)
  add_executable(time_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(time_${name} PRIVATE foldwise::foldwise)
endforeach()
