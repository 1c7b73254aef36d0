#include "operations.hpp"

#include <cudf/aggregation.hpp>
#include <cudf/binaryop.hpp>
#include <cudf/copying.hpp>
#include <cudf/filling.hpp>
#include <cudf/hashing.hpp>
#include <cudf/json/json.hpp>
#include <cudf/lists/count_elements.hpp>
#include <cudf/lists/extract.hpp>
#include <cudf/lists/lists_column_view.hpp>
#include <cudf/lists/stream_compaction.hpp>
#include <cudf/reduction.hpp>
#include <cudf/replace.hpp>
#include <cudf/strings/attributes.hpp>
#include <cudf/strings/capitalize.hpp>
#include <cudf/strings/case.hpp>
#include <cudf/strings/combine.hpp>
#include <cudf/strings/contains.hpp>
#include <cudf/strings/convert/convert_datetime.hpp>
#include <cudf/strings/convert/convert_floats.hpp>
#include <cudf/strings/convert/convert_integers.hpp>
#include <cudf/strings/extract.hpp>
#include <cudf/strings/find.hpp>
#include <cudf/strings/findall.hpp>
#include <cudf/strings/padding.hpp>
#include <cudf/strings/regex/regex_program.hpp>
#include <cudf/strings/replace.hpp>
#include <cudf/strings/replace_re.hpp>
#include <cudf/strings/slice.hpp>
#include <cudf/strings/split/split.hpp>
#include <cudf/strings/split/split_re.hpp>
#include <cudf/strings/strip.hpp>
#include <cudf/unary.hpp>
#include <cudf/utilities/traits.hpp>
#include <nvtext/edit_distance.hpp>
#include <nvtext/minhash.hpp>

#include <map>
#include <optional>
#include <stdexcept>
#include <string>

// Each family returns an empty Op for a function that is not its own.
#define OP(name, call)                                     \
  if (f == name) return [=](Columns const& in) -> Output { \
    [[maybe_unused]] auto const& c = in.front();           \
    return call;                                           \
  }

namespace {
namespace str = cudf::strings;
using cudf::data_type;
using cudf::type_id;

void require(bool condition, char const* message)
{
  if (!condition) throw std::invalid_argument(message);
}

auto text_scalar(char const* text) { return std::make_shared<cudf::string_scalar>(text); }

// Null for a column.
std::shared_ptr<cudf::scalar> constant(Operand const& operand)
{
  switch (operand.kind) {
    case Operand::TEXT: return text_scalar(operand.text);
    case Operand::INTEGER: return std::make_shared<cudf::numeric_scalar<int64_t>>(operand.integer);
    case Operand::FLOAT: return std::make_shared<cudf::numeric_scalar<double>>(operand.number);
    case Operand::BOOLEAN: return std::make_shared<cudf::numeric_scalar<bool>>(operand.integer != 0);
    default: return nullptr;
  }
}

str::side_type side(std::string const& name, str::side_type otherwise)
{
  if (name.empty()) return otherwise;
  require(name == "start" || name == "end" || name == "both", "side is start, end or both");
  return name == "start" ? str::side_type::LEFT
         : name == "end" ? str::side_type::RIGHT
                         : str::side_type::BOTH;
}

Op reduction(std::string const& f, Job const&)
{
  if (f != "any" && f != "all") return {};
  std::shared_ptr<cudf::reduce_aggregation> const agg =
    f == "any" ? cudf::make_any_aggregation<cudf::reduce_aggregation>()
               : cudf::make_all_aggregation<cudf::reduce_aggregation>();
  OP(f, cudf::reduce(c, *agg, data_type{type_id::BOOL8}));
  return {};
}

Op text(std::string const& f, Job const& job)
{
  std::string const pattern = job.pattern, escape = job.escape, fill = *job.fill ? job.fill : " ",
                    format = job.format;
  OP("to_upper", str::to_upper(c));
  OP("to_lower", str::to_lower(c));
  OP("swap_case", str::swapcase(c));
  OP("to_title", str::title(c, str::string_character_types::ALPHANUM));
  OP("length", str::count_characters(c));
  OP("char_length", str::count_characters(c));
  OP("byte_length", str::count_bytes(c));
  OP("like", str::like(c, std::string_view{pattern}, std::string_view{escape}));
  // These three do not check the rows. That is libcudf's best where every row parses.
  OP("parse_int", str::to_integers(c, data_type{type_id::INT64}));
  OP("parse_float", str::to_floats(c, data_type{type_id::FLOAT64}));
  OP("parse_timestamp", str::to_timestamps(c, data_type{type_id::TIMESTAMP_MICROSECONDS}, format));

  auto const target = text_scalar(job.pattern), repl = text_scalar(job.replacement);
  OP("find", str::find(c, *target));
  OP("rfind", str::rfind(c, *target));
  OP("contains", str::contains(c, *target));
  OP("starts_with", str::starts_with(c, *target));
  OP("ends_with", str::ends_with(c, *target));
  OP("replace", str::replace(c, *target, *repl));
  OP("split", str::split_record(c, *target));
  auto const index = job.index, width = job.width;
  if (index < 0) {
    OP("split_part",
       cudf::lists::extract_list_element(str::rsplit_record(c, *target, -index)->view(), index));
  }
  OP("split_part", str::split_part(c, *target, index));

  auto const characters = text_scalar(job.characters);
  auto const where = side(job.side, f == "pad" ? str::side_type::LEFT : str::side_type::BOTH);
  OP("trim", str::strip(c, where, *characters));
  OP("pad", str::pad(c, width, where, fill));

  std::optional<cudf::size_type> const start = job.start;
  std::optional<cudf::size_type> stop;
  if (job.length >= 0 && (job.start >= 0 || job.start + job.length < 0)) {
    stop = job.start + job.length;
  }
  OP("substring", str::slice_strings(c, start, stop));
  return {};
}

Op regex(std::string const& f, Job const& job)
{
  if (!f.starts_with("regexp_")) return {};
  std::string const replacement = job.replacement;
  auto const repl               = text_scalar(job.replacement);
  auto const group              = job.group;
  // Groups are dropped when nothing reads them, which gives libcudf its smallest program.
  bool const reads_groups =
    f == "regexp_extract" || f == "regexp_extract_groups" || group > 0 || job.backrefs;
  std::shared_ptr<str::regex_program> const prog = str::regex_program::create(
    job.pattern,
    static_cast<str::regex_flags>(job.flags),
    reads_groups ? str::capture_groups::EXTRACT : str::capture_groups::NON_CAPTURE);
  OP("regexp_is_match", str::contains_re(c, *prog));
  OP("regexp_matches_start", str::matches_re(c, *prog));
  OP("regexp_count", str::count_re(c, *prog));
  if (job.backrefs) OP("regexp_replace", str::replace_with_backrefs(c, *prog, replacement));
  OP("regexp_replace", str::replace_re(c, *prog, *repl));
  OP("regexp_extract", str::extract(c, *prog));
  OP("regexp_extract_groups", str::extract(c, *prog));
  OP("regexp_split", str::split_record_re(c, *prog));
  if (group <= 0) OP("regexp_extract_all", str::findall(c, *prog));
  require(group <= 0 || prog->groups_count() == 1, "libcudf extracts every group: give it one");
  OP("regexp_extract_all", str::extract_all_record(c, *prog));
  return {};
}

// libcudf joins columns with one separator, so that is the only constant that it can take.
Op concat(std::string const& f, Job const& job)
{
  if (f != "concat") return {};
  require(job.operand_count >= 2, "concat takes two operands or more");
  bool const separated        = job.operands[1].kind == Operand::TEXT;
  std::string const separator = separated ? job.operands[1].text : "";
  bool fits                   = !separated || job.operand_count % 2 == 1;
  for (int i = 0; i < job.operand_count; i++) {
    auto const& operand = job.operands[i];
    fits &= separated && i % 2 == 1 ? operand.kind == Operand::TEXT && operand.text == separator
                                    : operand.kind == Operand::COLUMN;
  }
  require(fits, "libcudf concatenates columns, with the same text or none between each two");
  auto const between  = text_scalar(separator.c_str());
  auto const for_null = std::make_shared<cudf::string_scalar>("", false);
  OP(f, str::concatenate(cudf::table_view{in}, *between, *for_null));
  return {};
}

Op binary(std::string const& f, Job const& job)
{
  using enum cudf::binary_operator;
  static std::map<std::string, cudf::binary_operator> const operators = {
    {"eq", EQUAL},
    {"neq", NOT_EQUAL},
    {"lt", LESS},
    {"lt_eq", LESS_EQUAL},
    {"gt", GREATER},
    {"gt_eq", GREATER_EQUAL},
    {"add", ADD},
    {"sub", SUB},
    {"mul", MUL},
    {"div", TRUE_DIV},
    {"and_kleene", NULL_LOGICAL_AND},
    {"or_kleene", NULL_LOGICAL_OR}};
  if (!operators.contains(f)) return {};
  require(job.operand_count == 2, "the function takes two operands");
  auto const op   = operators.at(f);
  auto const type = [op](data_type left, data_type right) {
    if (op != ADD && op != SUB && op != MUL && op != TRUE_DIV) return data_type{type_id::BOOL8};
    bool const floats =
      op == TRUE_DIV || cudf::is_floating_point(left) || cudf::is_floating_point(right);
    return data_type{floats ? type_id::FLOAT64 : type_id::INT64};
  };
  auto const right = constant(job.operands[1]);
  if (right) OP(f, cudf::binary_operation(c, *right, op, type(c.type(), right->type())));
  OP(f, cudf::binary_operation(c, in.at(1), op, type(c.type(), in.at(1).type())));
  return {};
}

Op choice(std::string const& f, Job const& job)
{
  OP("is_null", cudf::is_null(c));
  if (f != "fill_null" && f != "if_else") return {};
  require(job.operand_count == (f == "if_else" ? 3 : 2), "wrong number of operands");
  auto const last = constant(job.operands[job.operand_count - 1]);
  if (last) OP("fill_null", cudf::replace_nulls(c, *last));
  OP("fill_null", cudf::replace_nulls(c, in.at(1)));

  auto const then = constant(job.operands[1]);
  if (then && last) OP(f, cudf::copy_if_else(*then, *last, c));
  if (then) OP(f, cudf::copy_if_else(*then, in.at(1), c));
  if (last) OP(f, cudf::copy_if_else(in.at(1), *last, c));
  OP(f, cudf::copy_if_else(in.at(1), in.at(2), c));
  return {};
}

auto sum_lists(cudf::lists_column_view const& lists, cudf::segmented_reduce_aggregation const& sum)
{
  auto const items = lists.child();
  cudf::device_span<cudf::size_type const> const offsets(lists.offsets_begin(),
                                                         static_cast<size_t>(lists.size()) + 1);
  data_type const type{cudf::is_floating_point(items.type()) ? type_id::FLOAT64 : type_id::INT64};
  return cudf::segmented_reduce(items, offsets, sum, type, cudf::null_policy::EXCLUDE);
}

Op lists(std::string const& f, Job const& job)
{
  using Lists      = cudf::lists_column_view;
  auto const index = job.index;
  OP("list_length", cudf::lists::count_elements(Lists{c}));
  OP("list_element", cudf::lists::extract_list_element(Lists{c}, index));
  OP("list_filter", cudf::lists::apply_retention_mask(Lists{c}, Lists{in.at(1)}));

  std::shared_ptr<cudf::segmented_reduce_aggregation> const sum =
    cudf::make_sum_aggregation<cudf::segmented_reduce_aggregation>();
  OP("list_sum", sum_lists(Lists{c}, *sum));

  auto const separator = text_scalar(job.separator);
  auto const for_null  = std::make_shared<cudf::string_scalar>("", false);
  OP("list_join", str::join_list_elements(Lists{c}, *separator, *for_null));
  return {};
}

Op hashes(std::string const& f, Job const&)
{
  OP("hash", cudf::hashing::xxhash_64(cudf::table_view{in}, 0));
  OP("md5", cudf::hashing::md5(cudf::table_view{in}));
  OP("sha1", cudf::hashing::sha1(cudf::table_view{in}));
  OP("sha256", cudf::hashing::sha256(cudf::table_view{in}));
  if (f != "minhash") return {};
  // As many 5-grams and permutations as ours by default, but of another hash.
  using Number = cudf::numeric_scalar<uint64_t>;
  std::shared_ptr<cudf::column> const numbers =
    cudf::sequence(112, Number{0x0123456789abcdef}, Number{0x0013579bdf024681});
  cudf::device_span<uint64_t const> const a(numbers->view().data<uint64_t>(), 112);
  OP(f, (numbers, nvtext::minhash64_ngrams(cudf::lists_column_view{c}, 5, 0, a, a)));
  return {};
}

Op costly(std::string const& f, Job const& job)
{
  auto const path = text_scalar(job.path);
  OP("json_extract", cudf::get_json_object(c, *path));
  OP("levenshtein", nvtext::edit_distance(c, in.back()));
  return {};
}
}  // namespace

Op make_op(Job const& job)
{
  std::string const function = job.function;
  for (auto family : {reduction, text, regex, concat, binary, choice, lists, hashes, costly}) {
    if (auto op = family(function, job)) return op;
  }
  throw std::invalid_argument("unknown function: " + function);
}
