// A register that drifts over a wide range, such as a loop counter or a buffer's level.
//
// Most of the time its exact value changes nothing. A control may add to `value` freely, but looks at it only
// through these functions, which note how far it could have been off without changing any decision. That lets
// the timing engine reuse one pixel's or row's cycles for the next.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int32_t value;
  int32_t may_fall, may_rise;
} Counter;

static inline bool counter_exceeds(Counter *counter, int32_t limit) {
  const int32_t margin = counter->value - limit;
  if (margin > 0)
    counter->may_fall = margin - 1 < counter->may_fall ? margin - 1 : counter->may_fall;
  else
    counter->may_rise = -margin < counter->may_rise ? -margin : counter->may_rise;
  return margin > 0;
}

static inline void counter_set(Counter *counter, int64_t value) { *counter = (Counter){(int32_t)value, 0, 0}; }

// The value, or `limit` if that is less.
static inline int32_t counter_at_most(Counter *counter, int32_t limit) {
  if (counter_exceeds(counter, limit - 1))
    return limit;
  counter_set(counter, counter->value);
  return counter->value;
}

// A loop's counter holds the passes before this one, so it needs no reset.
static inline bool counter_at_last(Counter *counter, int64_t passes) {
  return counter_exceeds(counter, (int32_t)passes - 2);
}

// Counts one pass of a loop. True at the last.
static inline bool counter_wraps(Counter *counter, int64_t passes) {
  if (!counter_at_last(counter, passes)) {
    counter->value++;
    return false;
  }
  counter_set(counter, 0);
  return true;
}

// For the peak of a level that has just changed by `rise`: the counter tells how far the level is below it.
// Returns by how much the peak rises. Only that depends on the counter, so a peak adds up like a tally.
static inline int32_t counter_new_peak(Counter *below_peak, int32_t rise) {
  below_peak->value -= rise;
  if (rise <= 0 || counter_exceeds(below_peak, -1))
    return 0;
  const int32_t excess = -below_peak->value;
  counter_set(below_peak, 0);
  return excess;
}
