// The libcudf call that answers each function of a job.
#pragma once

#include <variant>  // first: cudf/ast/expressions.hpp uses it without including it

#include <cudf/column/column_factories.hpp>
#include <cudf/interop.hpp>
#include <cudf/scalar/scalar.hpp>
#include <cudf/table/table.hpp>

#include <functional>
#include <memory>
#include <vector>

// Operand and Job are mirrored in runner.py.
struct Operand {
  enum Kind : int32_t { COLUMN, TEXT, INTEGER, FLOAT, BOOLEAN } kind;
  ArrowSchema const* schema;
  ArrowArray const* array;
  char const* text;
  int64_t integer;
  double number;
};

struct Job {
  char const *function, *pattern, *replacement, *escape, *side, *characters, *fill, *format,
    *separator, *path;
  // `length` and `group` are -1 if the job has none.
  int32_t flags, backrefs, start, length, index, width, group;
  int32_t warmups, samples, host_samples, operand_count;
  Operand const* operands;  // the first is a column
};

struct Output {
  std::unique_ptr<cudf::column> column;
  std::unique_ptr<cudf::table> table;
  std::unique_ptr<cudf::scalar> scalar;
  Output(std::unique_ptr<cudf::column> c) : column(std::move(c)) {}
  Output(std::unique_ptr<cudf::table> t) : table(std::move(t)) {}
  Output(std::unique_ptr<cudf::scalar> s) : scalar(std::move(s)) {}

  cudf::table_view view()
  {
    if (scalar && !column) column = cudf::make_column_from_scalar(*scalar, 1);
    return table ? table->view() : cudf::table_view({column->view()});
  }
};

// The operands that are columns, in their order.
using Columns = std::vector<cudf::column_view>;
using Op      = std::function<Output(Columns const&)>;

// Everything that does not depend on the columns (scalars, the regex program) is built here,
// outside the timed region.
Op make_op(Job const& job);
