// As open_random_trial, but the predicate may also have the functions that no GPU runs.
#pragma once
#include "support.h"

void open_random_cpu_trial(trial *t, size_t count);
