// Runs a grid on the calling thread: block after block, each thread of a block as a fiber.
#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace simulated {

struct Kernel {
    size_t argument_bytes;
    void (*run)(const char* arguments);
};

bool register_kernel(const char* name, Kernel kernel);
const Kernel* find_kernel(const std::string& name);

void run_grid(unsigned blocks, unsigned threads, size_t shared_bytes, const std::function<void()>& body);

struct Position {
    unsigned thread, block, blocks;
    void* shared;
};
extern thread_local Position position;

// Waits for all lanes of the warp, and returns the value of each.
const uint64_t* exchange_in_warp(uint64_t value);
// Waits for the block's live threads, and returns whether any of them voted true.
bool vote_in_block(bool vote);

}  // namespace simulated
