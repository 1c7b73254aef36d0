#include "fibers.h"

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <vector>

namespace simulated {

thread_local Position position;

namespace {

constexpr unsigned MAX_THREADS = 256;
constexpr size_t STACK_BYTES = 64 << 10;

enum class State { RUNNABLE, AT_WARP, AT_BLOCK, DONE };

struct Fiber {
    jmp_buf resume;
    State state;
    uint64_t offered;
    std::unique_ptr<char[]> stack;
};

// Fibers are entered once through ucontext, and after that by longjmp, which makes no system call.
struct Scheduler {
    jmp_buf resume;
    Fiber fibers[MAX_THREADS];
    uint64_t exchanged[32];
    bool block_vote;
    const std::function<void()>* body;
};

thread_local Scheduler* scheduler;

void wait(State state, uint64_t offered) {
    Fiber& fiber = scheduler->fibers[position.thread];
    fiber.state = state;
    fiber.offered = offered;
    if (!_setjmp(fiber.resume)) _longjmp(scheduler->resume, 1);
}

void fiber_main() {
    for (;;) {
        wait(State::DONE, 0);
        (*scheduler->body)();
    }
}

__attribute__((noinline)) void start(unsigned thread) {
    Fiber& fiber = scheduler->fibers[position.thread = thread];
    fiber.stack.reset(new char[STACK_BYTES]);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {fiber.stack.get(), 0, STACK_BYTES};
    context.uc_link = nullptr;
    makecontext(&context, fiber_main, 0);
    if (!_setjmp(scheduler->resume)) setcontext(&context);
}

__attribute__((noinline)) void resume(unsigned thread) {
    position.thread = thread;
    if (!_setjmp(scheduler->resume)) _longjmp(scheduler->fibers[thread].resume, 1);
}

// Until each lane has left or waits for the block.
void run_warp(unsigned first) {
    Fiber* lanes = scheduler->fibers + first;
    for (;;) {
        unsigned at_warp = 0;
        for (unsigned lane = 0; lane < 32; lane++) {
            if (lanes[lane].state == State::RUNNABLE) resume(first + lane);
            at_warp += lanes[lane].state == State::AT_WARP;
        }
        if (at_warp == 0) return;
        if (at_warp != 32) {
            fputs("simulated driver: only some lanes of a warp reached a shuffle or a vote\n", stderr);
            abort();
        }
        for (unsigned lane = 0; lane < 32; lane++) {
            scheduler->exchanged[lane] = lanes[lane].offered;
            lanes[lane].state = State::RUNNABLE;
        }
    }
}

void run_block(unsigned threads) {
    for (unsigned thread = 0; thread < threads; thread++) scheduler->fibers[thread].state = State::RUNNABLE;
    for (bool waiting = true; waiting;) {
        for (unsigned first = 0; first < threads; first += 32) run_warp(first);
        waiting = scheduler->block_vote = false;
        for (unsigned thread = 0; thread < threads; thread++) {
            Fiber& fiber = scheduler->fibers[thread];
            if (fiber.state != State::AT_BLOCK) continue;
            scheduler->block_vote |= fiber.offered != 0;
            fiber.state = State::RUNNABLE;
            waiting = true;
        }
    }
}

std::map<std::string, Kernel>& kernels() {
    static auto& kernels = *new std::map<std::string, Kernel>;
    return kernels;
}

}  // namespace

bool register_kernel(const char* name, Kernel kernel) { return kernels().emplace(name, kernel).second; }

const Kernel* find_kernel(const std::string& name) {
    auto found = kernels().find(name);
    return found == kernels().end() ? nullptr : &found->second;
}

void run_grid(unsigned blocks, unsigned threads, size_t shared_bytes, const std::function<void()>& body) {
    thread_local std::unique_ptr<Scheduler> own;
    if (!own) {
        own.reset(scheduler = new Scheduler);
        for (unsigned thread = 0; thread < MAX_THREADS; thread++) start(thread);
    }
    scheduler->body = &body;
    constexpr size_t GUARD_BYTES = 256;
    constexpr char POISON = char(0xA5);
    std::vector<char> shared;
    // CUDA promises no order of blocks, so take the one that is least expected.
    for (unsigned block = blocks; block-- > 0;) {
        shared.assign(shared_bytes + GUARD_BYTES, POISON);
        position = {0, block, blocks, shared.data()};
        run_block(threads);
        if (std::count(shared.begin() + shared_bytes, shared.end(), POISON) == GUARD_BYTES) continue;
        fputs("simulated driver: a kernel wrote past its shared memory\n", stderr);
        abort();
    }
}

const uint64_t* exchange_in_warp(uint64_t value) {
    wait(State::AT_WARP, value);
    return scheduler->exchanged;
}

bool vote_in_block(bool vote) {
    wait(State::AT_BLOCK, vote);
    return scheduler->block_vote;
}

}  // namespace simulated
