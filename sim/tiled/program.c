// The output is cut into tiles, and the reduction of a tile into steps:
//
//   for each tile:  clear its sums
//                   for each step:  LOAD inputs and weights; GEMM
//                   bring in the ALU's operands; an ALU instruction for each pass; STORE
//
// Tokens keep the slots of an SRAM safe. With n slots, a step's loads wait for the GEMM of the step n before
// it, and a tile waits for the STORE of the tile n before it.
#include "tiled/program.h"

#include "tiled/image_parts.h"
#include "tiled/machine/encoding.h"
#include "tiled/micro_ops.h"

enum { SPATIAL_AXES = 3 };

typedef struct {
  Contents held[2];
  int latest;
} Slots;

// All that starts afresh with a task.
typedef struct {
  const Task *task;
  Allotment allotment;
  int64_t tile, tiles, step, steps; // The steps are those of this tile.
  IndexRange rows, columns, blocks, depth;
  int64_t loading_steps; // So far.
  int first_load;        // Of this step, among the instructions made.
  Slots inputs, weights;
  Contents staged[MAX_TASK_IMAGES];
  bool has_identity, finished;
  Extension product, weight_load, clears[2], pads[MAX_TASK_IMAGES], identities[MAX_TASK_IMAGES],
      formulas[MAX_PASSES + 1];
} State;

struct TaskProgram {
  ProgramSource source;
  Emitter out;
  MicroOps micro_ops;
  State now;
  TiledControl *control;
};

static int tile_entry(const State *now) {
  return (int)((now->tile & (now->allotment.slots[SRAM_ACCUMULATOR] - 1)) *
               now->allotment.slot_entries[SRAM_ACCUMULATOR]);
}

static Loops *emit_loops(TaskProgram *program, Opcode opcode, int tokens, const Extension *extension,
                         Nest *nest, int free_axes) {
  const State *now = &program->now;
  Loops loops = {.region = {tile_entry(now), now->rows.count, now->columns.count, now->blocks.first,
                            now->rows.first, .x = now->columns.first}};
  const MicroOpRun *missing = micro_ops_for(&program->micro_ops, nest, free_axes, &loops);
  if (missing)
    emit_copies(
        &program->out, OPCODE_LOAD,
        (Copy){SRAM_MICRO_OP, .entry = missing->entry, .rows = 1, .width = missing->length,
               .address = entry_address(now->task, &now->task->micro_ops, SRAM_MICRO_OP) + missing->place},
        1, 0, NULL);
  Instruction *instruction = emit(&program->out, opcode, tokens, extension);
  instruction->loops = loops;
  return &instruction->loops;
}

static Placed tile_sums(const State *now) {
  return (Placed){tile_entry(now), now->columns.count, 1, now->rows.count * now->columns.count, 0, 0};
}

// Over every block and pixel of the tile.
static Nest tile_nest(const State *now, Placed source) {
  const Placed sums = tile_sums(now);
  return (Nest){{sums.entry, source.entry},
                SPATIAL_AXES,
                {{now->blocks.count, {sums.plane, source.plane}},
                 {now->rows.count, {sums.y, source.y}},
                 {now->columns.count, {sums.x, source.x}}}};
}

static void emit_pass(TaskProgram *program, const AluPass *pass, const Extension *formula, bool has_source,
                      Nest *nest) {
  Loops *loops =
      emit_loops(program, OPCODE_ALU, 0,
                 extended(&program->out, pass->formula.name, EXTENSION_FORMULA, formula), nest, SPATIAL_AXES);
  loops->function = pass->function;
  loops->uses_immediate = !has_source;
  loops->immediate = pass->immediate;
}

// VTA only clears to zero, so another start is added afterwards if an immediate can hold it.
static void emit_clear(TaskProgram *program, Nest nest, int tokens, const Extension *start) {
  const bool adds = start->fill && start->fill == (int16_t)start->fill && !task_is_float(program->now.task);
  Nest again = nest;
  emit_loops(program, OPCODE_GEMM, tokens, extended(&program->out, start->fill && !adds, EXTENSION_FILL, start),
             &nest, SPATIAL_AXES)
      ->clears = true;
  if (adds)
    emit_pass(program, &(AluPass){ALU_ADD, .immediate = (int)start->fill}, NULL, false, &again);
}

// The slot for these contents. Returns false if they must be loaded into it.
static bool find_slot(const State *now, Slots *slots, int count, Contents contents) {
  for (int slot = 0; now->task->frugal && slot < count; slot++)
    if (memcmp(&slots->held[slot], &contents, sizeof contents) == 0) {
      slots->latest = slot;
      return true;
    }
  slots->latest = (slots->latest + 1) & (count - 1);
  slots->held[slots->latest] = contents;
  return false;
}

static void load_image(TaskProgram *program, int index, const Need *need, int entry) {
  const Task *task = program->now.task;
  const TaskImage *image = &task->images[index];
  const Copy copy = need_copy(task, image, need, entry);
  const bool fills = image->fill && (int64_t)copy.rows * copy.width < need->contents.h * need->contents.w;
  emit_copies(&program->out, OPCODE_LOAD, copy, (int)need->contents.planes, extent_area(image->window.input),
              extended(&program->out, fills, EXTENSION_FILL, &program->now.pads[index]));
}

// Begins a step of the load module. Returns where the inputs will be.
static Placed load_inputs(TaskProgram *program, int index, const Need *need) {
  State *now = &program->now;
  now->first_load = program->out.made.count;
  const bool held = find_slot(now, &now->inputs, now->allotment.slots[SRAM_INPUT], need->contents);
  Placed placed = need->placed;
  placed.entry = (int)(now->inputs.latest * now->allotment.slot_entries[SRAM_INPUT]);
  if (!held)
    load_image(program, index, need, placed.entry);
  return placed;
}

// Ends it, and adds the GEMM that uses what it loaded.
static Loops *multiply(TaskProgram *program, const Extension *extension, Nest *nest, int free_axes) {
  State *now = &program->now;
  if (program->out.made.count == now->first_load)
    emit_tokens(&program->out, UNIT_LOAD, 0);
  if (now->loading_steps++ >= task_threads(now->task))
    program->out.made.items[now->first_load].tokens |= TAKE_NEXT;
  emitted_last(&program->out)->tokens |= GIVE_NEXT;
  const bool unsigned_lanes = extension->inputs == LANES_UNSIGNED || extension->weights == LANES_UNSIGNED;
  const bool floats = extension->inputs == LANES_HALF, lanewise = extension->gemm != GEMM_MATRIX;
  extended(&program->out, unsigned_lanes, EXTENSION_UNSIGNED, NULL);
  extended(&program->out, floats, EXTENSION_FP16, NULL);
  extended(&program->out, extension->weight_offset, EXTENSION_WEIGHT_OFFSET, NULL);
  extended(&program->out, extension->gemm == GEMM_DEPTHWISE || (lanewise && !floats), EXTENSION_DEPTHWISE,
           NULL);
  return emit_loops(program, OPCODE_GEMM, TAKE_PREVIOUS | GIVE_PREVIOUS,
                    unsigned_lanes || floats || lanewise || extension->weight_offset ? extension : NULL, nest,
                    free_axes);
}

// Returns its entry, which follows the slots of weights.
static int load_identity(TaskProgram *program) {
  State *now = &program->now;
  if (!task_has_identity(now->task))
    return 0;
  const int64_t entry = now->allotment.entries[SRAM_WEIGHT] - 1;
  if (!now->has_identity)
    emit_copies(&program->out, OPCODE_LOAD,
                (Copy){SRAM_WEIGHT, .entry = entry, .rows = 1, .width = 1,
                       .address = entry_address(now->task, &now->task->weights, SRAM_WEIGHT) +
                                  task_weight_image_entries(now->task)},
                1, 0, NULL);
  now->has_identity = true;
  return (int)entry;
}

// Brings an image into its staging area among the sums, unless it is there. Returns where it is.
static Placed stage(TaskProgram *program, int index, const Need *need) {
  State *now = &program->now;
  const Contents *box = &need->contents;
  Placed placed = need->placed;
  placed.entry = (int)now->allotment.staging[index];
  if (memcmp(&now->staged[index], box, sizeof *box) == 0)
    return placed;
  now->staged[index] = *box;
  if (now->task->images[index].wide) {
    load_image(program, index, need, placed.entry);
    return placed;
  }
  Nest nest = {{placed.entry, placed.entry},
               SPATIAL_AXES,
               {{(int)box->planes, {placed.plane, placed.plane}},
                {(int)box->h, {(int)box->w, (int)box->w}},
                {(int)box->w, {1, 1}}}};
  emit_clear(program, nest, 0, &now->clears[1]);
  nest.first[INDEX_SOURCE] = load_inputs(program, index, need).entry;
  nest.first[INDEX_WEIGHT] = load_identity(program);
  multiply(program, &now->identities[index], &nest, SPATIAL_AXES);
  return placed;
}

static IndexRange piece(int64_t index, int size, int whole) {
  return (IndexRange){(int)(index * size), (int)min64(size, whole - index * size)};
}

// The part of a tile's reduction that one step takes.
typedef struct {
  IndexRange depth, rows, columns; // Input blocks, and taps.
  int64_t kernel_step;
  int digit;
  bool opens_digit;
} Share;

static Share share_of(const State *now) {
  const Task *task = now->task;
  const Extent kernel = task_kernel(task);
  const int64_t kernel_steps = task_kernel_steps(task), across = ceil_div(kernel.w, task->taps.w),
                per_digit = now->steps / task->images[0].digits, step = now->step % per_digit,
                kernel_step = step % kernel_steps;
  IndexRange depth = piece(step / kernel_steps, task->tile.ci, now->depth.count);
  depth.first += now->depth.first;
  return (Share){depth,
                 piece(kernel_step / across, task->taps.h, kernel.h),
                 piece(kernel_step % across, task->taps.w, kernel.w),
                 kernel_step,
                 (int)(now->step / per_digit),
                 step == 0};
}

// Returns their first entry. Those of one output block are `per_block` entries, which DRAM has side by side.
static int load_weights(TaskProgram *program, const Share *share, int per_block) {
  State *now = &program->now;
  const Task *task = now->task;
  const int64_t kernel = task_kernel_entries(task),
                pitch = task_weight_image_entries(task) / image_blocks(&task->result);
  const int64_t first =
      now->blocks.first * pitch + share->depth.first * kernel +
      (task->work == WORK_MATRIX ? (int64_t)share->rows.first * task_kernel(task).w + share->columns.first
                                 : share->kernel_step * task_weight_entries(task, extent_area(task->taps)));
  const bool held = find_slot(now, &now->weights, now->allotment.slots[SRAM_WEIGHT],
                              (Contents){1, .x = first, .w = per_block, .planes = now->blocks.count});
  const int64_t entry = now->weights.latest * now->allotment.slot_entries[SRAM_WEIGHT];
  if (!held)
    emit_copies(&program->out, OPCODE_LOAD,
                (Copy){SRAM_WEIGHT, .entry = entry, .rows = 1, .width = per_block,
                       .address = entry_address(now->task, &task->weights, SRAM_WEIGHT) + first},
                now->blocks.count, pitch,
                extended(&program->out, task->weight_ratio != 0, EXTENSION_PACKED, &now->weight_load));
  return (int)entry;
}

// A sum's terms keep the order of their input blocks and taps, which shows in floats.
static void emit_step(TaskProgram *program) {
  State *now = &program->now;
  const Task *task = now->task;
  const bool matrix = task->work == WORK_MATRIX;
  const Share share = share_of(now);
  if (share.digit > 0 && share.opens_digit) {
    Nest sums = tile_nest(now, tile_sums(now));
    emit_pass(program, &(AluPass){ALU_SHIFT, .immediate = -digit_bits(task->core)}, NULL, false, &sums);
  }
  IndexRange planes = matrix ? share.depth : now->blocks;
  planes.first += share.digit * image_blocks(&task->images[0]);
  const Need need = need_of(task, 0, now->rows, now->columns, planes, share.rows, share.columns);
  const Placed inputs = task->work == WORK_FOLD ? stage(program, 0, &need) : load_inputs(program, 0, &need);
  const int taps = share.rows.count * share.columns.count,
            per_block = share.depth.count * (int)task_weight_entries(task, taps);
  Nest nest = tile_nest(now, inputs);
  nest.axes[0].steps[INDEX_SOURCE] = matrix ? 0 : inputs.plane;
  nest.axes[0].steps[INDEX_WEIGHT] = per_block;
  nest.axes[nest.count++] = (NestAxis){share.depth.count, {0, inputs.plane, taps}};
  nest.axes[nest.count++] = (NestAxis){share.rows.count, {0, inputs.tap_y, matrix ? share.columns.count : 0}};
  nest.axes[nest.count++] = (NestAxis){share.columns.count, {0, inputs.tap_x, matrix}};
  if (task->work == WORK_FOLD) {
    emit_pass(program, &task->fold, &now->formulas[MAX_PASSES], true, &nest);
    return;
  }
  nest.first[INDEX_WEIGHT] =
      task_on_array(task) ? load_weights(program, &share, per_block) : load_identity(program);
  Loops *loops =
      multiply(program, task_on_array(task) ? &now->product : &now->identities[0], &nest, SPATIAL_AXES + 1);
  loops->region.input_block = share.depth.first;
  loops->region.taps = taps;
}

static void open_tile(TaskProgram *program) {
  State *now = &program->now;
  const Task *task = now->task;
  const Extent size = task_size(task);
  const int blocks = image_blocks(&task->result);
  const int64_t down = ceil_div(size.h, task->tile.h), deep = ceil_div(blocks, task->tile.co),
                places = now->tiles / deep;
  const int64_t place = task->blocks_first ? now->tile / deep : now->tile % places;
  now->rows = piece(place % down, task->tile.h, size.h);
  now->columns = piece(place / down, task->tile.w, size.w);
  now->blocks = piece(task->blocks_first ? now->tile % deep : now->tile / places, task->tile.co, blocks);
  now->depth = task_depth(task, now->blocks);
  now->steps = ceil_div(now->depth.count, task->tile.ci) * task_kernel_steps(task) * task->images[0].digits;
  emit_clear(program, tile_nest(now, tile_sums(now)),
             now->tile >= now->allotment.slots[SRAM_ACCUMULATOR] ? TAKE_NEXT : 0, &now->clears[0]);
}

static void close_tile(TaskProgram *program) {
  State *now = &program->now;
  const Task *task = now->task;
  for (int i = 0; i < task->pass_count; i++) {
    const AluPass *pass = &task->passes[i];
    Placed source = tile_sums(now);
    if (pass->image) {
      const Need need = need_of(task, pass->image, now->rows, now->columns, now->blocks, (IndexRange){0, 1},
                                (IndexRange){0, 1});
      source = stage(program, pass->image, &need);
    }
    Nest nest = tile_nest(now, source);
    emit_pass(program, pass, &now->formulas[i], pass->image, &nest);
  }
  emitted_last(&program->out)->tokens |= GIVE_NEXT;
  const Extent size = task_size(task);
  const int first = program->out.made.count;
  const int64_t address = entry_address(now->task, task->result.buffer, result_buffer(task)) +
                          ((int64_t)now->blocks.first * size.h + now->rows.first) * size.w + now->columns.first;
  extended(&program->out, task->result.wide, EXTENSION_WIDE_STORE, NULL);
  emit_copies(&program->out, OPCODE_STORE,
              (Copy){result_buffer(task), .entry = tile_entry(now), .address = address, .stride = size.w,
                     .rows = now->rows.count, .width = now->columns.count},
              now->blocks.count, extent_area(size), NULL);
  program->out.made.items[first].tokens |= TAKE_PREVIOUS;
  emitted_last(&program->out)->tokens |= GIVE_PREVIOUS;
}

// Takes the tokens that are left, so that FINISH comes after everything else.
static void emit_finish(TaskProgram *program) {
  const State *now = &program->now;
  const int64_t spare = min64(now->loading_steps, task_threads(now->task));
  for (int64_t i = 1; i <= spare; i++)
    emit_tokens(&program->out, UNIT_LOAD, TAKE_NEXT | (i == spare ? GIVE_NEXT : 0));
  for (int i = 1; i < now->allotment.slots[SRAM_ACCUMULATOR]; i++)
    emit_tokens(&program->out, UNIT_COMPUTE, TAKE_NEXT);
  emit(&program->out, OPCODE_FINISH, TAKE_NEXT | (spare ? TAKE_PREVIOUS : 0), NULL);
}

static void generate(TaskProgram *program) {
  State *now = &program->now;
  if (now->step == 0)
    open_tile(program);
  emit_step(program);
  if (++now->step < now->steps)
    return;
  close_tile(program);
  now->step = 0;
  now->finished = ++now->tile == now->tiles;
  if (now->finished)
    emit_finish(program);
}

static const Instruction *next_made(ProgramSource *source, int most, int *count) {
  TaskProgram *program = (TaskProgram *)source;
  __typeof__(program->out.made) *made = &program->out.made;
  if (made->count - program->out.handed < most && program->out.handed) {
    made->count -= program->out.handed;
    memmove(made->items, made->items + program->out.handed, (size_t)made->count * sizeof(Instruction));
    program->out.handed = 0;
  }
  while (made->count - program->out.handed < most && !program->now.finished)
    generate(program);
  *count = (int)min64(most, made->count - program->out.handed);
  program->out.handed += *count;
  return made->items + program->out.handed - *count;
}

static void prepare_extensions(State *now) {
  const Task *task = now->task;
  const TaskImage *result = &task->result;
  for (int i = 0; i < task->image_count; i++) {
    now->pads[i].fill = task->images[i].fill;
    now->identities[i] = (Extension){.gemm = task_has_identity(task) ? GEMM_MATRIX : GEMM_UNWEIGHTED,
                                     .inputs = image_lanes(task->core, &task->images[i])};
  }
  now->clears[0].fill = task->start;
  now->clears[1].fill =
      task_is_float(task) ? lane_of_float(-0.0F) : 0; // Adding to -0 keeps either zero as it is.
  for (int i = 0; i <= MAX_PASSES; i++)
    now->formulas[i] = (Extension){.formula = i < MAX_PASSES ? &task->passes[i].formula : &task->fold.formula,
                                   .lanes = result->lanes,
                                   .channels = result->channels};
  now->weight_load = (Extension){.packing = task->weight_ratio, .packed_from = buffer_address(&task->weights)};
  now->product = (Extension){.gemm = task->work == WORK_DEPTHWISE ? GEMM_DEPTHWISE : GEMM_MATRIX,
                             .inputs = now->identities[0].inputs,
                             .weights = task->weight_lanes,
                             .weight_offset = task->weight_offset};
  if (task->work == WORK_MATRIX && task_is_float(task) && task->product->groups > 1) {
    now->product.group_filters = result->channels / task->product->groups;
    now->product.group_channels = task->images[0].channels / task->product->groups;
  }
}

// Instructions refer to the program until it begins again.
static void begin(TaskProgram *program, const Task *task) {
  const Extent size = task_size(task);
  program->source = (ProgramSource){buffer_address(&task->instructions), next_made};
  program->out.core = task->core;
  program->out.made.count = program->out.handed = program->micro_ops.runs.count = 0;
  program->micro_ops = (MicroOps){program->out.arena, task->core, .runs = program->micro_ops.runs};
  program->now = (State){.task = task,
                         .allotment = task_allotment(task),
                         .tiles = ceil_div(size.h, task->tile.h) * ceil_div(size.w, task->tile.w) *
                                  ceil_div(image_blocks(&task->result), task->tile.co)};
  prepare_extensions(&program->now);
  program->out.used = (unsigned)task->gathers << EXTENSION_GATHER |
                      (unsigned)(task->core->entry_bytes[SRAM_MICRO_OP] > 4) << EXTENSION_LONG_FIELDS;
}

TaskProgram *task_program_new(Arena *arena) {
  TaskProgram *program = NEW(arena, TaskProgram);
  program->out.arena = arena;
  program->control = control_new(arena);
  return program;
}

TaskTime task_run(TaskProgram *program, const Task *task, Launch launch) {
  begin(program, task);
  launch.core = task->core;
  launch.program = &program->source;
  Tally tally = control_run(program->control, launch);
  tally.summing = task_ideal_cycles(task);
  return (TaskTime){tally, program->out.used, program->micro_ops.length};
}

bool task_write_program(Arena *scratch, const Task *task, uint8_t *dram, uint8_t *code) {
  TaskProgram program = {.out.arena = scratch};
  bool plain = true;
  for (begin(&program, task); !program.now.finished; program.out.made.count = 0) {
    generate(&program);
    for (int i = 0; i < program.out.made.count; i++, code += INSTRUCTION_BYTES)
      plain &= instruction_encode(task->core, &program.out.made.items[i], code);
  }
  micro_ops_write(&program.micro_ops, dram + buffer_address(&task->micro_ops));
  return plain;
}
