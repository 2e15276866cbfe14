// Shares a board's SRAMs and DRAM among a design's inputs, outputs and weights.
#include "dataflow/wiring.h"

#include "base/numbers.h"
#include "units/product_folding.h"

#include <inttypes.h>
#include <stdlib.h>

// Of one buffer. A larger SRAM is partly left unused, which keeps byte counts within 32 bits.
#define MAX_BUFFER_BYTES ((int64_t)1 << 30)

static const char *const size_keys[] = {"LOG_INP_BUFF_SIZE", "LOG_WGT_BUFF_SIZE", "LOG_ACC_BUFF_SIZE"};

typedef struct {
  Arena *arena;
  MemoryPlan *plan;
  int64_t next_row[SRAM_OUTPUT + 1];
  int64_t next_address;
} Planner;

static int64_t row_bytes(const SramGeometry *sram) { return sram->banks * sram->width / 8; }

static void add_channel(Planner *planner, ChannelRole role, int port, int64_t rows, SramSide words,
                        int64_t passes) {
  const Board *board = planner->plan->board;
  const SramKind kind = role == CHANNEL_INPUT ? SRAM_INPUT : role == CHANNEL_OUTPUT ? SRAM_OUTPUT : SRAM_WEIGHT;
  const SramGeometry *sram = &board->sram[kind];
  const SramSide beats = {.bytes = board->bus.bytes,
                          .count = ceil_div(words.bytes * words.count, board->bus.bytes)};
  rows = min64(rows, MAX_BUFFER_BYTES / row_bytes(sram));
  if (rows * row_bytes(sram) < board->bus.bytes)
    fail("on %s, a stream's share of an SRAM holds less than one bus beat; raise %s", board->path,
         size_keys[kind]);
  if (beats.count > INT32_MAX || words.bytes > MAX_BUFFER_BYTES / 8)
    fail("a frame of %" PRId64 " bytes is past the limit for a board", words.bytes * words.count);
  const bool resident = role == CHANNEL_RESIDENT_WEIGHTS;
  const int64_t lines = resident ? ceil_div(beats.count * beats.bytes, sram->width / 8) : rows * sram->banks;
  const SramSide fill = role == CHANNEL_OUTPUT ? words : beats, drain = role == CHANNEL_OUTPUT ? beats : words;
  const int64_t longest = clamp64(lines * (sram->width / 8) / beats.bytes, 1, board->bus.max_burst);
  // Weights begin on a page, but a frame begins where the last one ended.
  const int64_t page = AXI_PAGE_BYTES / beats.bytes, frame = kind == SRAM_WEIGHT ? 0 : beats.count;
  planner->plan->channels[planner->plan->count++] =
      (Channel){.role = role,
                .sram = kind,
                .buffer = sram_buffer(sram, planner->next_row[kind] * sram->banks, lines, fill,
                                      resident ? (SramSide){0} : drain),
                .passes = passes,
                .address = planner->next_address,
                .port = port,
                .longest_burst = (int)longest,
                .meets_pages = page % longest != 0 || (frame % longest != 0 && page % frame != 0)};
  planner->next_row[kind] += rows;
  const int64_t copies = kind == SRAM_WEIGHT ? 1 : planner->plan->frames;
  const int64_t bytes = saturating_product(copies, beats.count * beats.bytes);
  if (bytes > INT64_MAX / 4 - planner->next_address)
    fail("the frames do not fit a 64-bit address space; run fewer");
  planner->next_address += round_up(bytes, AXI_PAGE_BYTES);
}

// The streams at one end get equal shares of their SRAM.
static void add_streams(Planner *planner, const Design *design, const Indices *streams, ChannelRole role,
                        SramKind kind) {
  for (int port = 0; port < streams->count; port++) {
    const Stream *stream = &design->streams.items[streams->items[port]];
    add_channel(planner, role, port, planner->plan->board->sram[kind].depth / streams->count,
                (SramSide){.bytes = (int32_t)word_bytes(stream->format), .count = stream->beats}, 1);
  }
}

typedef struct {
  Node *node;
  SramSide words;
  int64_t passes, rows;
  bool resident;
} Weights;

static int by_passes_descending(const void *a, const void *b) {
  const Weights *first = a, *second = b;
  if (first->passes != second->passes)
    return first->passes > second->passes ? -1 : 1;
  return first->node < second->node ? -1 : 1;
}

// Weights that are read most often per frame get room first. Each of the others keeps a buffer for its bursts.
// Returns the rows of such a buffer.
static int64_t choose_residents(const Board *board, Weights *weights, int count) {
  const SramGeometry *sram = &board->sram[SRAM_WEIGHT];
  const int64_t in_flight = (int64_t)board->bus.outstanding * board->bus.max_burst * board->bus.bytes;
  const int64_t reserve = clamp64(sram->depth / 2 / count, 1, ceil_div(in_flight, row_bytes(sram)));
  int64_t free_rows = sram->depth, streamed = count, all_rows = 0;
  for (int i = 0; i < count; i++)
    all_rows +=
        hardware_of(weights[i].node->layer)->weight_mode == WEIGHTS_EXTERNAL ? reserve : weights[i].rows;
  qsort(weights, (size_t)count, sizeof *weights, by_passes_descending);
  for (int i = 0; i < count; i++) {
    const bool fits = all_rows <= sram->depth || weights[i].rows <= free_rows - (streamed - 1) * reserve;
    weights[i].resident = fits && weights[i].rows * row_bytes(sram) <= MAX_BUFFER_BYTES &&
                          hardware_of(weights[i].node->layer)->weight_mode != WEIGHTS_EXTERNAL;
    free_rows -= weights[i].resident ? weights[i].rows : 0;
    streamed -= weights[i].resident;
  }
  return streamed ? free_rows / streamed : 0;
}

static void add_weights(Planner *planner, Design *design) {
  const Board *board = planner->plan->board;
  LIST_OF(Weights) all = {0};
  for (int i = 0; i < design->layer_nodes; i++) {
    Node *node = &design->nodes.items[i];
    if (!layer_is_product(node->layer) || hardware_of(node->layer)->weight_mode == WEIGHTS_EMBEDDED)
      continue;
    const Product *product = &node->layer->product;
    const WeightFolding folding = unit_weight_folding(node->layer);
    const SramSide words = {.bytes = (int32_t)word_bytes(finn_weight_format(product, folding)),
                            .count = finn_weight_words(product, folding)};
    const int64_t rows =
        ceil_div(round_up(words.bytes * words.count, board->bus.bytes), row_bytes(&board->sram[SRAM_WEIGHT]));
    APPEND(planner->arena, all, (Weights){node, words, extent_area(product->window.output), rows, false});
  }
  const int64_t buffer_rows = all.count ? choose_residents(board, all.items, all.count) : 0;
  for (int i = 0; i < all.count; i++) {
    const Weights *weights = &all.items[i];
    weights->node->channel = planner->plan->count;
    if (weights->resident)
      add_channel(planner, CHANNEL_RESIDENT_WEIGHTS, -1, weights->rows, weights->words, 1);
    else
      add_channel(planner, CHANNEL_STREAMED_WEIGHTS, -1, buffer_rows, weights->words, weights->passes);
  }
}

// The channels are the entries, then the exits, then the weights.
static MemoryPlan *memory_plan(Arena *arena, Design *design) {
  const Board *board = design->setup.board;
  const int most = design->entries.count + design->exits.count + design->layer_nodes;
  if (most > INT16_MAX)
    fail("the design has too many streams for one bus");
  Planner planner = {.arena = arena, .plan = NEW(arena, MemoryPlan), .next_address = AXI_PAGE_BYTES};
  *planner.plan = (MemoryPlan){board, NEW_ARRAY(arena, Channel, most), 0, design->setup.target.frames};
  add_streams(&planner, design, &design->entries, CHANNEL_INPUT, SRAM_INPUT);
  add_streams(&planner, design, &design->exits, CHANNEL_OUTPUT, SRAM_OUTPUT);
  add_weights(&planner, design);
  return planner.plan;
}

void design_add_memory_system(Arena *arena, Design *design) {
  MemoryPlan *plan = memory_plan(arena, design);
  const int memory = design_add_node(arena, design, "memory system", NULL);
  for (int i = 0; i < design->entries.count; i++)
    design_connect_output(arena, design, memory, design->entries.items[i]);
  for (int i = 0; i < design->exits.count; i++)
    design_connect_input(arena, design, memory, design->exits.items[i]);
  for (int node = 0; node < design->layer_nodes; node++) {
    const int channel = design->nodes.items[node].channel;
    if (channel < 0 || plan->channels[channel].role != CHANNEL_STREAMED_WEIGHTS)
      continue;
    const Layer *layer = design->nodes.items[node].layer;
    const WordFormat format = finn_weight_format(&layer->product, unit_weight_folding(layer));
    APPEND(arena, design->streams,
           (Stream){.format = format, .beats = unit_type(layer)->folds(layer).expected_cycles});
    plan->channels[channel].port = design->nodes.items[memory].outputs.count;
    design_connect_output(arena, design, memory, design->streams.count - 1);
    design_connect_input(arena, design, node, design->streams.count - 1);
  }
  design->nodes.items[memory].control = memory_control(arena, plan);
  design->memory = plan;
}
