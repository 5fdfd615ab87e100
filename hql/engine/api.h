// The part of DuckDB's stable C API that the engine uses. The bindings module supplies the library,
// but cgo cannot include a header from another module. Every handle is a plain pointer here, and
// what DuckDB keeps for us is a Go handle.

#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef uint64_t idx_t;
typedef void *ref;
typedef struct { idx_t unused[3]; void *internal[3]; } result;

int duckdb_create_config(ref *config);
int duckdb_set_config(ref config, const char *name, const char *value);
void duckdb_destroy_config(ref *config);
int duckdb_open_ext(const char *path, ref *database, ref config, char **error);
void duckdb_close(ref *database);
int duckdb_connect(ref database, ref *connection);
void duckdb_disconnect(ref *connection);
void duckdb_interrupt(ref connection);
void duckdb_free(void *memory);

int duckdb_query(ref connection, const char *sql, result *out);
int duckdb_prepare(ref connection, const char *sql, ref *statement);
const char *duckdb_prepare_error(ref statement);
void duckdb_destroy_prepare(ref *statement);
int duckdb_pending_prepared_streaming(ref statement, ref *pending);
int duckdb_pending_execute_task(ref pending);
const char *duckdb_pending_error(ref pending);
int duckdb_execute_pending(ref pending, result *out);
void duckdb_destroy_pending(ref *pending);
const char *duckdb_result_error(result *result);
void duckdb_destroy_result(result *result);
ref duckdb_column_logical_type(result *result, idx_t column);
ref duckdb_fetch_chunk(result result);

void duckdb_destroy_data_chunk(ref *chunk);
idx_t duckdb_data_chunk_get_size(ref chunk);
void duckdb_data_chunk_set_size(ref chunk, idx_t size);
ref duckdb_data_chunk_get_vector(ref chunk, idx_t column);
void *duckdb_vector_get_data(ref vector);
uint64_t *duckdb_vector_get_validity(ref vector);
void duckdb_vector_ensure_validity_writable(ref vector);
void duckdb_unsafe_vector_assign_string_element_len(ref vector, idx_t index, const void *bytes, idx_t length);
ref duckdb_list_vector_get_child(ref vector);
idx_t duckdb_list_vector_get_size(ref vector);
int duckdb_list_vector_set_size(ref vector, idx_t size);
int duckdb_list_vector_reserve(ref vector, idx_t size);
ref duckdb_struct_vector_get_child(ref vector, idx_t index);

ref duckdb_create_logical_type(int id);
ref duckdb_create_decimal_type(uint8_t width, uint8_t scale);
ref duckdb_create_list_type(ref element);
ref duckdb_create_map_type(ref key, ref value);
ref duckdb_create_struct_type(ref *types, char **names, idx_t count);
void duckdb_destroy_logical_type(ref *type);
int duckdb_get_type_id(ref type);
uint8_t duckdb_decimal_width(ref type);
uint8_t duckdb_decimal_scale(ref type);
int32_t duckdb_get_int32(ref value);
void duckdb_destroy_value(ref *value);

ref duckdb_create_scalar_function(void);
void duckdb_destroy_scalar_function(ref *function);
void duckdb_scalar_function_set_name(ref function, const char *name);
void duckdb_scalar_function_add_parameter(ref function, ref type);
void duckdb_scalar_function_set_return_type(ref function, ref type);
void duckdb_scalar_function_set_special_handling(ref function);
void duckdb_scalar_function_set_volatile(ref function);
void duckdb_scalar_function_set_extra_info(ref function, uintptr_t handle, void *destroy);
void duckdb_scalar_function_set_function(ref function, void *callback);
int duckdb_register_scalar_function(ref connection, ref function);
uintptr_t duckdb_scalar_function_get_extra_info(ref info);
void duckdb_scalar_function_set_error(ref info, const char *error);

ref duckdb_create_aggregate_function(void);
void duckdb_destroy_aggregate_function(ref *function);
void duckdb_aggregate_function_set_name(ref function, const char *name);
void duckdb_aggregate_function_add_parameter(ref function, ref type);
void duckdb_aggregate_function_set_return_type(ref function, ref type);
void duckdb_aggregate_function_set_special_handling(ref function);
void duckdb_aggregate_function_set_extra_info(ref function, uintptr_t handle, void *destroy);
void duckdb_aggregate_function_set_functions(ref function, void *size, void *init, void *update, void *combine, void *finalize);
void duckdb_aggregate_function_set_destructor(ref function, void *destroy);
int duckdb_register_aggregate_function(ref connection, ref function);
uintptr_t duckdb_aggregate_function_get_extra_info(ref info);
void duckdb_aggregate_function_set_error(ref info, const char *error);

ref duckdb_create_table_function(void);
void duckdb_destroy_table_function(ref *function);
void duckdb_table_function_set_name(ref function, const char *name);
void duckdb_table_function_add_parameter(ref function, ref type);
void duckdb_table_function_set_extra_info(ref function, uintptr_t handle, void *destroy);
void duckdb_table_function_set_bind(ref function, void *callback);
void duckdb_table_function_set_init(ref function, void *callback);
void duckdb_table_function_set_local_init(ref function, void *callback);
void duckdb_table_function_set_function(ref function, void *callback);
void duckdb_table_function_supports_projection_pushdown(ref function, bool supports);
int duckdb_register_table_function(ref connection, ref function);
uintptr_t duckdb_bind_get_extra_info(ref info);
ref duckdb_bind_get_parameter(ref info, idx_t index);
void duckdb_bind_add_result_column(ref info, const char *name, ref type);
void duckdb_bind_set_cardinality(ref info, idx_t rows, bool exact);
void duckdb_bind_set_bind_data(ref info, uintptr_t handle, void *destroy);
uintptr_t duckdb_init_get_bind_data(ref info);
idx_t duckdb_init_get_column_count(ref info);
idx_t duckdb_init_get_column_index(ref info, idx_t column);
void duckdb_init_set_max_threads(ref info, idx_t threads);
void duckdb_init_set_init_data(ref info, uintptr_t handle, void *destroy);
uintptr_t duckdb_function_get_extra_info(ref info);
uintptr_t duckdb_function_get_init_data(ref info);
uintptr_t duckdb_function_get_local_init_data(ref info);
void duckdb_function_set_error(ref info, const char *error);

bool hqlAwait(ref pending);

// The callbacks, which Go exports.
void hqlRelease(uintptr_t handle);
void hqlScalar(ref info, ref input, ref output);
idx_t hqlStateSize(ref info);
void hqlStateInit(ref info, uintptr_t *state);
idx_t hqlSumSize(ref info);
void hqlSumInit(ref info, uintptr_t *state);
void hqlSumUpdate(ref info, ref input, uintptr_t **states);
void hqlSumCombine(ref info, uintptr_t **sources, uintptr_t **targets, idx_t count);
void hqlSumFinalize(ref info, uintptr_t **states, ref output, idx_t count, idx_t offset);
void hqlUpdate(ref info, ref input, uintptr_t **states);
void hqlCombine(ref info, uintptr_t **sources, uintptr_t **targets, idx_t count);
void hqlFinalize(ref info, uintptr_t **states, ref output, idx_t count, idx_t offset);
void hqlDestroy(uintptr_t **states, idx_t count);
void hqlScanBind(ref info);
void hqlScanInit(ref info);
void hqlScanLocalInit(ref info);
void hqlScan(ref info, ref output);
