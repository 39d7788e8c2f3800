keel_add_library(io_statistics SOURCES block_cut.cpp dataset_statistics.cpp outputs.cpp stored_field.cpp PUBLIC Keel::io)
