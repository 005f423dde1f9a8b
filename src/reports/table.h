// Every report.
#pragma once
#include "schema/report.h"

extern const gc_report gc_summary_report, gc_explanation_report;

static const gc_report *const gc_reports[] = {&gc_summary_report, &gc_explanation_report, NULL};
