# Sets KERNFIT_CUDA_INCLUDE_DIRS to the folders of cuda.h and cupti.h, from CUDA 12.4 or later.
# It also runs as a script, which fails where there are none.
function(find_cuda_headers)
  find_program(nvcc nvcc NO_CACHE)
  if(nvcc)
    file(REAL_PATH ${nvcc} nvcc)
    cmake_path(SET beside_nvcc NORMALIZE ${nvcc}/../..)
  endif()
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /nvidia/cu13 OUTPUT_VARIABLE from_pip)
  foreach(root ${from_pip} $ENV{CUDA_HOME} $ENV{CUDA_PATH} ${beside_nvcc} /usr/local/cuda /usr
          ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../.tools/headers/nvidia/cu13)
    foreach(cupti ${root}/include ${root}/extras/CUPTI/include)
      if(EXISTS ${root}/include/cuda.h AND EXISTS ${cupti}/cupti.h)
        file(STRINGS ${root}/include/cuda.h recent REGEX "cuFuncGetParamInfo")
        if(recent)
          set(KERNFIT_CUDA_INCLUDE_DIRS ${root}/include ${cupti} PARENT_SCOPE)
          return()
        endif()
      endif()
    endforeach()
  endforeach()
  message(FATAL_ERROR "The probe needs cuda.h and cupti.h from CUDA 12.4 or later. "
                      "Run scripts/install_cuda_tools.sh headers, or set KERNFIT_CUDA_INCLUDE_DIRS.")
endfunction()

if(NOT KERNFIT_CUDA_INCLUDE_DIRS)
  find_cuda_headers()
endif()
