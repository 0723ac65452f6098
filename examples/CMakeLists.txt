# Builds cg.c against an installed spbench: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.16)
project(spbench_example LANGUAGES C)

find_package(spbench 0.2 REQUIRED)

add_executable(cg cg.c)
target_link_libraries(cg PRIVATE spbench::spbench m)
