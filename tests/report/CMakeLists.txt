# Debian's own, which can import python3-jinja2.
find_program(TAGS_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)

if(NOT TAGS_SANITIZE)
    add_test(NAME report COMMAND ${TAGS_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_report.py)
    set_tests_properties(report PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench)
endif()
