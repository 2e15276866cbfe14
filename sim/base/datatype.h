// The number types of quantised hardware, under FINN's names.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { TYPE_INT, TYPE_UINT, TYPE_BIPOLAR, TYPE_TERNARY, TYPE_FLOAT } TypeKind;

typedef struct {
  TypeKind kind;
  int bits;          // On a wire: 1 to 64 (63 if unsigned). BINARY is UINT1.
  int fraction_bits; // FIXED<b,i> is an INTb that users see divided by 2^(b-i).
} DataType;

static inline DataType int_type(int bits) { return (DataType){TYPE_INT, bits, 0}; }
static inline DataType uint_type(int bits) { return (DataType){TYPE_UINT, bits, 0}; }
static inline DataType bipolar_type(void) { return (DataType){TYPE_BIPOLAR, 1, 0}; }
static inline DataType float_type(void) { return (DataType){TYPE_FLOAT, 32, 0}; }

// Its values are stored as binary32 too, rounded to what binary16 holds.
static inline bool datatype_is_half(DataType type) { return type.kind == TYPE_FLOAT && type.bits == 16; }

// BINARY, BIPOLAR, TERNARY, INTn, UINTn, FIXED<b,i>, FLOAT32 or FLOAT16, in any letter case. Fails on
// anything else.
DataType datatype_parse(const char *name);

typedef struct {
  char text[32];
} TypeName;

TypeName datatype_name(DataType type);
bool datatype_equal(DataType a, DataType b);

// The rest is for integer types only.
int64_t datatype_min(DataType type);
int64_t datatype_max(DataType type);
bool datatype_holds(DataType type, int64_t value);

// Both ends included.
typedef struct {
  int64_t low, high;
} Range;

static inline Range datatype_range(DataType type) { return (Range){datatype_min(type), datatype_max(type)}; }

// Whether it holds both ends.
static inline bool datatype_holds_range(DataType type, Range range) {
  return datatype_holds(type, range.low) && datatype_holds(type, range.high);
}

// If `narrow`, a signed type's least value is left out, or an unsigned one's greatest.
static inline Range datatype_range_narrowed(DataType type, bool narrow) {
  return (Range){datatype_min(type) + (narrow && type.kind == TYPE_INT),
                 datatype_max(type) - (narrow && type.kind == TYPE_UINT)};
}

// The narrowest INTn or UINTn that holds both.
DataType datatype_covering(int64_t low, int64_t high);
DataType datatype_covering_wide(__int128 low, __int128 high); // Fails past 64 bits.

// The bits that stand for a value on a wire: two's complement, but BIPOLAR -1 is 0.
static inline uint64_t datatype_encode(DataType type, int64_t value) {
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a type has at least one bit.
  return type.kind == TYPE_BIPOLAR ? value > 0 : (uint64_t)value & UINT64_MAX >> (64 - type.bits);
}

// The value that the low bits of `code` stand for. Applied to a sum, this is the wrap of a hardware register.
static inline int64_t datatype_decode(DataType type, uint64_t code) {
  const int unused = 64 - type.bits;
  if (type.kind == TYPE_BIPOLAR)
    return code & 1 ? 1 : -1;
  return type.kind == TYPE_UINT ? (int64_t)(code << unused >> unused) : (int64_t)(code << unused) >> unused;
}
