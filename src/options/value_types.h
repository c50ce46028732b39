/* Declares the types of the run options' values: how each is read, printed and freed. */
#pragma once

#include "options/options.h"

/* Each goes into a struct option, and names the type of its field. */
#define TYPE_FLAG .take = option_flag, .print = print_flag                        /* bool */
#define TYPE_TEXT .take = option_text, .print = print_text                        /* const char * */
#define TYPE_LIST .take = option_list, .print = print_list, .finish = finish_list /* struct strings */
#define TYPE_COUNT .take = option_count, .print = print_count                     /* uint64_t */
#define TYPE_DURATION .take = option_duration, .print = print_duration            /* int64_t */
#define TYPE_RANGE .take = option_range, .print = print_range                     /* struct count_range */
#define TYPE_CHOICE .take = option_choice, .print = print_choice                  /* an enum */
#define TYPE_CHOICE_SET .take = option_choice_set, .print = print_choice_set      /* a bit for each choice */
#define TYPE_WARMUP .take = option_warmup, .print = print_warmup                  /* struct length */
#define TYPE_METRIC .take = option_metric, .print = print_metric                  /* struct run_options */
#define TYPE_SCREEN .take = option_screen, .print = print_screen                  /* struct screen */
#define TYPE_PIDS .take = option_pids, .print = print_pids, .finish = finish_pids /* struct pids */
#define TYPE_PATTERN                                                                                         \
	.take = option_pattern, .print = print_pattern, .finish = finish_pattern /* struct pattern * */
#define TYPE_PATTERNS                                                                                        \
	.take = option_patterns, .print = print_patterns, .finish = finish_patterns /* struct patterns */
#define TYPE_SCORE                                                                                           \
	.take = option_score, .print = print_score, .finish = finish_score /* struct output_rules */
#define TYPE_START                                                                                           \
	.take = option_start, .print = print_start, .finish = finish_start          /* struct start_rule     \
	                                                                             */
#define TYPE_PIN .take = option_pin, .print = print_pin                             /* double */
#define TYPE_FRAMES .take = option_frames, .print = print_frames                    /* struct frame_numbers */
#define TYPE_FRAME_BUDGET .take = option_frame_budget, .print = print_duration      /* int64_t */
#define TYPE_SAMPLE_PERIOD .take = option_sample_period, .print = print_duration    /* int64_t */
#define TYPE_KNOB .take = option_knob, .print = print_list, .finish = finish_list   /* struct strings */
#define TYPE_EXPERIMENTS .take = option_experiments, .print = print_experiments     /* struct experiments */
#define TYPE_ALLOW .take = option_allow, .print = print_list, .finish = finish_list /* struct strings */

option_taker option_warmup, option_frame_budget, option_metric, option_screen, option_pids,
	option_sample_period, option_patterns, option_score, option_start, option_pattern, option_allow,
	option_pin, option_frames, option_knob, option_experiments;
option_printer print_flag, print_text, print_list, print_count, print_duration, print_range, print_choice,
	print_choice_set, print_warmup, print_metric, print_screen, print_pids, print_pattern, print_patterns,
	print_score, print_start, print_pin, print_frames, print_experiments;
option_finisher finish_list, finish_pids, finish_pattern, finish_patterns, finish_score, finish_start;
