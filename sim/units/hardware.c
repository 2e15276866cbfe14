// Reads and writes a unit's hardware as FINN's attributes.
#include "units/hardware.h"

#include "base/text.h"

#include <stdio.h>

typedef struct {
  const char *name;
  int value;
} Choice;

// Each list ends with a NULL name. Of two names for one value, the first is written.
static const Choice weight_modes[] = {{"internal_decoupled", WEIGHTS_DECOUPLED},
                                      {"internal_embedded", WEIGHTS_EMBEDDED},
                                      {"external", WEIGHTS_EXTERNAL},
                                      {"decoupled", WEIGHTS_DECOUPLED},
                                      {"const", WEIGHTS_EMBEDDED},
                                      {0}},
                    old_weight_modes[] = {{"decoupled", WEIGHTS_DECOUPLED},
                                          {"const", WEIGHTS_EMBEDDED},
                                          {"external", WEIGHTS_EXTERNAL},
                                          {0}};
static const Choice ram_styles[] = {
    {"auto", RAM_AUTO}, {"block", RAM_BLOCK}, {"distributed", RAM_DISTRIBUTED}, {"ultra", RAM_ULTRA}, {0}};
static const Choice threshold_ram_styles[] = {
    {"auto", RAM_AUTO}, {"block", RAM_BLOCK}, {"distributed", RAM_DISTRIBUTED}, {0}};
static const Choice multipliers[] = {
    {"auto", MULTIPLY_AUTO}, {"lut", MULTIPLY_IN_LUT}, {"dsp", MULTIPLY_IN_DSP}, {0}};
static const Choice vendors[] = {{"vivado", true}, {"rtl", false}, {"hls", false}, {0}};
static const Choice shells[] = {{"called", SHELL_CALLED},
                                {"sequence", SHELL_SEQUENCE},
                                {"inline", SHELL_INLINE},
                                {"seamless", SHELL_SEAMLESS},
                                {0}};

static int chosen(const Setting *setting, const Choice *choices) {
  char names[100] = "";
  for (size_t i = 0, used = 0; choices[i].name; i++)
    used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", choices[i].name);
  return choices[setting_choice(setting, names)].value;
}

static Integers depth_list(const Setting *setting) {
  if (setting->text)
    fail("%s must be a list of whole numbers", setting->key);
  for (int i = 0; i < setting->integers.count; i++)
    setting_item(setting, i, 0, MAX_FIFO_DEPTH);
  return setting->integers;
}

bool hardware_set(Hardware *hardware, const Setting *setting) {
  switch (unit_key(setting->key)) {
  case KEY_PE: hardware->pe = (int)setting_integer(setting, 0, MAX_TENSOR_ELEMENTS); break;
  case KEY_SIMD: hardware->simd = (int)setting_integer(setting, 0, MAX_TENSOR_ELEMENTS); break;
  case KEY_MEM_MODE: hardware->weight_mode = (WeightMode)chosen(setting, weight_modes); break;
  case KEY_RAM_STYLE: hardware->ram_style = (RamStyle)chosen(setting, ram_styles); break;
  case KEY_RES_TYPE: hardware->multiplier = (Multiplier)chosen(setting, multipliers); break;
  case KEY_RUNTIME_WEIGHTS: hardware->runtime_weights = setting_integer(setting, 0, 1); break;
  case KEY_PUMPED_COMPUTE: hardware->pumped_compute = setting_integer(setting, 0, 1); break;
  case KEY_PUMPED_MEMORY: hardware->pumped_memory = setting_integer(setting, 0, 1); break;
  case KEY_IMPL_STYLE: hardware->vendor = chosen(setting, vendors); break;
  case KEY_PARALLEL_WINDOW: hardware->parallel_window = setting_integer(setting, 0, 1); break;
  case KEY_DEEP_PIPELINE: hardware->shallow = !setting_integer(setting, 0, 1); break;
  case KEY_PIPELINE_DEPTH:
    hardware->pipeline_depth = (int)setting_integer(setting, 1, MAX_PIPELINE_DEPTH);
    break;
  case KEY_PIPELINE_SHELL: hardware->pipeline_shell = (Shell)chosen(setting, shells); break;
  case KEY_DEPTH: hardware->depth = (int)setting_integer(setting, 0, MAX_FIFO_DEPTH); break;
  case KEY_INPUT_DEPTH:
  case KEY_INPUT_DEPTHS: hardware->input_depths = depth_list(setting); break;
  case KEY_OUTPUT_DEPTH:
  case KEY_OUTPUT_DEPTHS: hardware->output_depths = depth_list(setting); break;
  case KEY_THRESHOLD_RAM_STYLE:
    hardware->threshold_ram_style = (RamStyle)chosen(setting, threshold_ram_styles);
    break;
  case KEY_BRAM_TRIGGER: hardware->bram_trigger = (int)setting_integer(setting, 0, INT32_MAX); break;
  case KEY_URAM_TRIGGER: hardware->uram_trigger = (int)setting_integer(setting, 0, INT32_MAX); break;
  case KEY_UNIFORM_THRESHOLDS: hardware->uniform_thresholds = setting_integer(setting, 0, 1); break;
  case NO_KEY: return false;
  }
  return true;
}

static bool give_name(Setting *setting, const Choice *choices, int value) {
  while (choices->name && choices->value != value)
    choices++;
  setting->text = choices->name;
  return setting->text;
}

static bool give_number(Arena *arena, Setting *setting, int64_t number) {
  setting->integers = (Integers){arena_copy(arena, &number, sizeof number), 1};
  return true;
}

static bool give_list(Setting *setting, Integers list) {
  setting->integers = list;
  return list.count > 0;
}

bool hardware_get(Arena *arena, const Hardware *h, UnitKey key, Setting *setting) {
  const bool old = h->generation == FINN_0_9; // Whose HLS units may lack the attributes that are 0.
  const bool optional = old && h->style != STYLE_RTL;
  *setting = (Setting){.key = unit_keys[key]};
  switch (key) {
  case KEY_PE: return give_number(arena, setting, h->pe);
  case KEY_SIMD: return give_number(arena, setting, h->simd);
  case KEY_MEM_MODE: return give_name(setting, old ? old_weight_modes : weight_modes, (int)h->weight_mode);
  case KEY_RAM_STYLE: return give_name(setting, ram_styles, (int)h->ram_style);
  case KEY_RES_TYPE: return give_name(setting, multipliers, (int)h->multiplier);
  case KEY_RUNTIME_WEIGHTS:
    return (h->runtime_weights || !optional) && give_number(arena, setting, h->runtime_weights);
  case KEY_PUMPED_COMPUTE: return h->pumped_compute && give_number(arena, setting, true);
  case KEY_PUMPED_MEMORY: return h->pumped_memory && give_number(arena, setting, true);
  case KEY_IMPL_STYLE: return give_name(setting, vendors, h->vendor);
  case KEY_PARALLEL_WINDOW:
    return (h->parallel_window || !optional) && give_number(arena, setting, h->parallel_window);
  case KEY_DEEP_PIPELINE: return give_number(arena, setting, !h->shallow);
  case KEY_PIPELINE_DEPTH: return h->pipeline_depth && give_number(arena, setting, h->pipeline_depth);
  case KEY_PIPELINE_SHELL: return give_name(setting, shells, (int)h->pipeline_shell);
  case KEY_DEPTH: return give_number(arena, setting, h->depth);
  case KEY_INPUT_DEPTHS: return !old && give_list(setting, h->input_depths);
  case KEY_OUTPUT_DEPTHS: return !old && give_list(setting, h->output_depths);
  case KEY_THRESHOLD_RAM_STYLE: return give_name(setting, threshold_ram_styles, (int)h->threshold_ram_style);
  case KEY_BRAM_TRIGGER: return give_number(arena, setting, h->bram_trigger);
  case KEY_URAM_TRIGGER: return give_number(arena, setting, h->uram_trigger);
  case KEY_UNIFORM_THRESHOLDS: return give_number(arena, setting, h->uniform_thresholds);
  case KEY_INPUT_DEPTH:
  case KEY_OUTPUT_DEPTH:
  case NO_KEY: break;
  }
  return false;
}

// The attributes that only a model gives.
static void read_structure(Hardware *hardware, const Layer *layer) {
  const Attributes *given = &layer->attributes;
  const char *style = attribute_text(given, "style", "hls"), *sums = attribute_text(given, "accDataType", NULL),
             *thresholds = attribute_text(given, "weightDataType", NULL);
  hardware->style = text_equal(style, "rtl")   ? STYLE_RTL
                    : text_equal(style, "hls") ? STYLE_HLS
                                               : STYLE_UNSPECIALISED;
  hardware->accumulator_bits = sums ? datatype_parse(sums).bits : 0;
  hardware->threshold_type = thresholds ? datatype_parse(thresholds) : layer_input(layer)->type;
  hardware->one_dimensional = attribute_integer(given, "is1D", false);
  hardware->input_lanes = (int)attribute_integer(given, "input_lanes", 1);
  hardware->output_lanes = (int)attribute_integer(given, "output_lanes", hardware->input_lanes);
  hardware->bus_bits = (int)attribute_integer(given, "intfWidth", 0);
  hardware->writes_memory = attribute_integer(given, "writes_memory", false);
}

Hardware *hardware_attach(Arena *arena, const Network *network, Layer *layer) {
  Hardware *hardware = layer->mapping = NEW(arena, Hardware);
  layer->mapping_bytes = sizeof *hardware;
  layer->mapping_type = "Hardware";

  *hardware = (Hardware){.pe = 1,
                         .simd = 1,
                         .generation = network->generation,
                         .in_graph = network->is_graph,
                         .derived = network->is_derived};
  hardware->vivado_hls = network->vivado_hls && network->generation == FINN_0_9;
  hardware->generation_assumed = !network->generation_known;
  read_structure(hardware, layer);
  for (int i = 0; i < layer->attributes.count; i++)
    hardware_set(hardware, &layer->attributes.items[i]);
  return hardware;
}
