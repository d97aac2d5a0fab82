# Runs COMMAND, and checks that its exit status matches STATUS and its output holds TEXT.
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE status OUTPUT_VARIABLE output
                ERROR_VARIABLE output TIMEOUT 120)
string(FIND "${output}" "${TEXT}" position)
if(NOT status MATCHES "^(${STATUS})$" OR position EQUAL -1)
  message(FATAL_ERROR "expected status ${STATUS} and \"${TEXT}\", but got ${status} and:\n${output}")
endif()
