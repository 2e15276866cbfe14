// What the descriptors of the units share.
#include "units/unit_type.h"

#include "units/part.h"

#include <inttypes.h>

int64_t unit_expected_cycles(Arena *arena, const Layer *layer) {
  const UnitType *unit = unit_type(layer);
  return unit->formula ? unit->formula(arena, layer) : unit->folds(layer).expected_cycles;
}

int unit_input_lanes(const Layer *layer, int port) {
  if (port == 1 && unit_type(layer)->second_input_lanes)
    return unit_type(layer)->second_input_lanes(layer);
  const int lanes = unit_type(layer)->folds(layer).input_lanes;
  return lanes ? lanes : (int)(tensor_elements(layer->inputs.items[port]) / layer_pixels(layer));
}

int unit_output_lanes(const Layer *layer) { return unit_type(layer)->folds(layer).output_lanes; }

void check_hls_word(const Build *build, int64_t bits, const char *what, const char *fix) {
  const int most = hardware_of(build->layer)->generation == FINN_0_9 ? 32768 : MOST_HLS_WORD_BITS;
  if (bits > most)
    UNIT_FAULT(build, "word-too-wide", "%s have %" PRId64 " bits, and FINN's HLS units take at most %d; %s",
               what, bits, most, fix);
}

void require_versal_floats(const Build *build, bool all_float32) {
  if (!all_float32)
    UNIT_FAULT(build, "operand-type", "FINN's RTL unit works on FLOAT32 only; use the HLS unit");
  if (!part_is_versal(build->target->fpga_part))
    PART_FAULT(build, "needs-versal",
               "FINN's RTL unit needs the DSP58 of a Versal part, which %s lacks; use the HLS unit",
               build->target->fpga_part);
}

int folds_of(int64_t size, const char *size_name, int factor, const char *factor_name) {
  if (factor > 0 && size % factor == 0)
    return (int)(size / factor);
  int64_t below = 1, above = size;
  for (int64_t divisor = 1; divisor * divisor <= size; divisor++)
    for (int i = 0; i < 2 && size % divisor == 0; i++) {
      const int64_t legal = i ? size / divisor : divisor;
      below = legal < factor && legal > below ? legal : below;
      above = legal > factor && legal < above ? legal : above;
    }
  if (below == above)
    fail("%s %d does not divide the %" PRId64 " %s; set it to %" PRId64, factor_name, factor, size, size_name,
         below);
  fail("%s %d does not divide the %" PRId64 " %s; set it to a divisor, such as %" PRId64 " or %" PRId64,
       factor_name, factor, size, size_name, below, above);
}

int pe_folds(const Layer *layer) { return folds_of(layer->channels, "channels", hardware_of(layer)->pe, "PE"); }

int simd_folds(const Layer *layer) {
  return folds_of(layer->channels, "channels", hardware_of(layer)->simd, "SIMD");
}

Control hls_control(const Build *build, const Schedule *schedule, Shell usual_shell, int usual_depth) {
  const Layer *layer = build->layer;
  const int depth = hardware_of(layer)->pipeline_depth;
  const Shell shell = hardware_of(layer)->pipeline_shell;
  // Vivado HLS calls every loop for each frame, so none that Vitis HLS would inline runs on into the next.
  const bool vivado = hardware_of(layer)->vivado_hls;
  if (vivado && usual_shell != SHELL_SEQUENCE)
    usual_shell = SHELL_CALLED;
  return hls_loop_control(build->arena,
                          (HlsLoop){.schedule = schedule,
                                    .stalls = vivado,
                                    .awaits_input = build->awaits_input,
                                    .shell = shell == SHELL_USUAL ? usual_shell : shell,
                                    .depth = depth ? depth : usual_depth,
                                    .ports = layer->inputs.count + build->weight_port + layer->outputs.count,
                                    .weight_port = build->weight_port || layer->kind == OP_MATMUL});
}

Control streaming_control(const Build *build, Shell usual_shell, int usual_depth) {
  const int64_t words = tensor_elements(layer_output(build->layer)) / unit_output_lanes(build->layer);
  return hls_control(build, reducing_schedule(build->arena, words, 1, 1), usual_shell, usual_depth);
}

Folds folds_by_pe(const Layer *layer) {
  const int pe = hardware_of(layer)->pe;
  return (Folds){pe, pe, layer_pixels(layer) * pe_folds(layer)};
}

Folds carried_folds(const Layer *layer) {
  const Hardware *hardware = hardware_of(layer);
  folds_of(tensor_elements(layer_input(layer)), "elements of a frame", hardware->input_lanes,
           "the input word's size");
  folds_of(tensor_elements(layer_input(layer)), "elements of a frame", hardware->output_lanes,
           "the output word's size");
  return (Folds){hardware->input_lanes, hardware->output_lanes, 0};
}

Control called_loop_control(Build *build) { return streaming_control(build, SHELL_CALLED, 2); }
Control inline_loop_control(Build *build) { return streaming_control(build, SHELL_INLINE, 1); }
