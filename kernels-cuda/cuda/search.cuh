// What the two ways to search share.
#pragma once
#include "needle.cuh"

enum Mode { CONTAINS, FIRST, LAST, LENGTH };
