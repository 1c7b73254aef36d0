// The driver calls that the library makes, on any number of simulated cards.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "fibers.h"

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

enum Code : unsigned {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700,
};

constexpr int CARDS = 1 << 20, MULTIPROCESSORS = 2, MULTIPROCESSOR_COUNT_ATTRIBUTE = 16;
constexpr unsigned RELAXED_CAPTURE = 2;
constexpr size_t MEMORY_BYTES = size_t(8) << 30, USUAL_SHARED_BYTES = 48 << 10, MAX_SHARED_BYTES = 96 << 10;
constexpr int MAJOR_ATTRIBUTE = 75, MINOR_ATTRIBUTE = 76;
constexpr int MAX_SHARED_ATTRIBUTE = 97, DYNAMIC_SHARED_ATTRIBUTE = 8, CARVEOUT_ATTRIBUTE = 9;

int card_count() {
    const char* count = getenv("SIMULATED_CARDS");
    return count ? atoi(count) : CARDS;
}

bool is_fatal(unsigned code) { return code == ILLEGAL_ADDRESS || code == 226 || code == 721 || code == 810 || code == 911; }

struct Ledger {
    uint64_t calls, live_objects, violations;
};

struct Card;

struct Stream {
    Card* card;
    // The library's own streams are not, so one that is stands for another library's.
    bool is_blocking;
    // Each operation, and the words that may be addresses of memory it uses.
    std::vector<std::pair<std::function<void()>, std::vector<uintptr_t>>> queue;
};

struct Card {
    std::mutex lock;
    Ledger ledger{};
    uint64_t failing_call = UINT64_MAX;
    unsigned fault = SUCCESS, answer_to_pinning = SUCCESS;
    bool poisoned = false, is_capturing = false;
    std::atomic<uint64_t> resets{0};
    // The calls that take long on a real card wait while the first is set. The second counts them.
    std::atomic<int> is_held{0}, held_calls{0};
    std::map<uintptr_t, size_t> device_memory, pinned_memory, registered_memory;
    // For a registered range that a fork has moved: the old pages, which copies go on using.
    std::map<uintptr_t, std::vector<char>> old_pages;
    std::set<Stream*> streams;
    std::set<const simulated::Kernel*> launched, with_more_shared;

    // Counts a call that can fail, and runs it unless it is to.
    template <class Body>
    unsigned attempt(Body body) {
        std::lock_guard guard(lock);
        bool fails = ledger.calls++ == failing_call;
        poisoned |= fails && is_fatal(fault);
        return poisoned || fails ? fault : unsigned(body());
    }

    void pass_gate() {
        // As the real driver may, it adds a destructor in the middle of a call, which must not run under it.
        static std::atomic<Card*> last_held;
        static pid_t owner = getpid();
        if (is_held && !last_held.exchange(this))
            atexit([] { if (last_held.load()->held_calls && getpid() == owner) abort(); });
        held_calls++;
        while (is_held) usleep(200);
        held_calls--;
    }

    unsigned violation() { return ledger.violations++, INVALID_VALUE; }
    unsigned created() { return ledger.live_objects++, SUCCESS; }

    unsigned released() {
        std::lock_guard guard(lock);
        return ledger.live_objects--, SUCCESS;
    }

    static bool within(const std::map<uintptr_t, size_t>& memory, uintptr_t at, size_t bytes) {
        auto next = memory.upper_bound(at);
        return next != memory.begin() && at + bytes <= std::prev(next)->first + std::prev(next)->second;
    }

    bool holds(uintptr_t at, size_t bytes) const { return within(device_memory, at, bytes); }

    // Where a copy that names this address really goes.
    void* reached(uintptr_t at) {
        for (auto& [start, pages] : old_pages)
            if (at - start < pages.size()) return &pages[at - start];
        return (void*)at;
    }
};

Card* card_of(int ordinal) {
    static std::mutex lock;
    static auto& cards = *new std::map<int, Card>;
    std::lock_guard guard(lock);
    return &cards[ordinal];
}

// A context is its card. Plain data, since drops may come after a thread's destructors have run.
thread_local Card* contexts[16];
thread_local int depth;
thread_local unsigned capture_mode;
thread_local int cuda_version = 12000;

Card* current() { return depth ? contexts[depth - 1] : nullptr; }

template <class Body>
unsigned in_context(Body body) {
    Card* card = current();
    return card ? card->attempt([&] { return body(*card); }) : INVALID_CONTEXT;
}

size_t rounded(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

// The memory ends where an unreadable page starts, as nearly as 16-byte alignment allows.
unsigned allocate(std::map<uintptr_t, size_t> Card::*kind, uintptr_t* result, size_t bytes) {
    return in_context([&](Card& card) -> unsigned {
        if (bytes == 0 || (card.is_capturing && capture_mode != RELAXED_CAPTURE)) return card.violation();
        size_t page = getpagesize(), usable = rounded(bytes, page);
        char* base = (char*)mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (base == MAP_FAILED) return OUT_OF_MEMORY;
        mprotect(base + usable, page, PROT_NONE);
        memset(base, 0xA5, usable);
        *result = uintptr_t(base + usable - rounded(bytes, 16));
        (card.*kind)[*result] = bytes;
        return card.created();
    });
}

unsigned release(std::map<uintptr_t, size_t> Card::*kind, uintptr_t at) {
    Card* card = current();
    if (!card) return INVALID_CONTEXT;
    std::lock_guard guard(card->lock);
    auto found = (card->*kind).find(at);
    if (found == (card->*kind).end()) return card->violation();
    for (Stream* stream : card->streams)
        for (auto& operation : stream->queue)
            for (uintptr_t used : operation.second)
                if (used - at < found->second && !card->poisoned) return card->violation();
    size_t page = getpagesize();
    if (kind != &Card::registered_memory) munmap((void*)(at / page * page), rounded(found->second, page) + page);
    card->old_pages.erase(at);
    (card->*kind).erase(found);
    return card->ledger.live_objects--, SUCCESS;
}

// The default stream runs its work at once.
unsigned enqueue(Card& card, Stream* stream, std::function<void()> work, std::vector<uintptr_t> used) {
    if (!stream) return work(), SUCCESS;
    if (stream->card != &card) return card.violation();
    stream->queue.emplace_back(std::move(work), std::move(used));
    return SUCCESS;
}

unsigned copy(uintptr_t to, uintptr_t from, size_t bytes, uintptr_t on_device, Stream* stream, bool is_within = false) {
    return in_context([&](Card& card) {
        if (!card.holds(on_device, bytes) || (is_within && !card.holds(from, bytes))) return card.violation();
        void *target = card.reached(to), *source = card.reached(from);
        return enqueue(card, stream, [=] { memcpy(target, source, bytes); }, {to, from});
    });
}

}  // namespace

EXPORT void simulated_fail_call(unsigned ordinal, uint64_t call, unsigned fault) {
    Card* card = card_of(ordinal);
    std::lock_guard guard(card->lock);
    if (!card->poisoned) card->failing_call = call, card->fault = fault;
}

EXPORT int simulated_hold(unsigned ordinal, int is_held) {
    Card* card = card_of(ordinal);
    return card->is_held = is_held, card->held_calls;
}

EXPORT void simulated_begin_capture(unsigned ordinal) {
    Card* card = card_of(ordinal);
    std::lock_guard guard(card->lock);
    card->is_capturing = true;
}

// What the driver allocated can be touched no more.
EXPORT void simulated_reset(unsigned ordinal) {
    Card* card = card_of(ordinal);
    std::lock_guard guard(card->lock);
    size_t page = getpagesize();
    for (auto* kind : {&card->device_memory, &card->pinned_memory})
        for (auto [at, bytes] : *kind) mprotect((void*)(at / page * page), rounded(bytes, page), PROT_NONE);
    card->resets++;
}

EXPORT void simulated_refuse_pinning(unsigned ordinal, unsigned code) {
    Card* card = card_of(ordinal);
    std::lock_guard guard(card->lock);
    card->answer_to_pinning = code;
}

EXPORT void simulated_set_version(int version) { cuda_version = version; }

// A child for each registered range tells whether children inherit it.
EXPORT void simulated_fork(unsigned ordinal) {
    Card* card = card_of(ordinal);
    auto ranges = (std::lock_guard(card->lock), card->registered_memory);
    for (auto [at, bytes] : ranges) {
        int status = 0;
        pid_t child = fork();
        if (child == 0) _exit(msync((void*)at, bytes, MS_ASYNC) != 0);
        waitpid(child, &status, 0);
        std::lock_guard guard(card->lock);
        if (status == 0) card->old_pages.try_emplace(at, (char*)at, (char*)at + bytes);
    }
}

EXPORT Ledger simulated_ledger(unsigned ordinal) {
    Card* card = card_of(ordinal);
    std::lock_guard guard(card->lock);
    return card->ledger;
}

EXPORT bool simulated_has_launched(unsigned ordinal, const char* name, size_t length) {
    Card* card = card_of(ordinal);
    std::lock_guard guard(card->lock);
    return card->launched.count(simulated::find_kernel({name, length}));
}

EXPORT unsigned cuInit(unsigned) { return SUCCESS; }
EXPORT unsigned cuDriverGetVersion(int* version) { return *version = cuda_version, SUCCESS; }
EXPORT unsigned cuDeviceGetCount(int* count) { return *count = card_count(), SUCCESS; }

// The children of one process see the same cards, and tests that run side by side do not.
EXPORT unsigned cuDeviceGetUuid_v2(char* uuid, int device) {
    int64_t parts[2] = {getppid(), device};
    return card_of(device)->attempt([&] { return memcpy(uuid, parts, sizeof parts), SUCCESS; });
}

EXPORT unsigned cuGetErrorName(unsigned code, const char** name) {
    static auto& names = *new std::map<unsigned, const char*>{
        {1, "CUDA_ERROR_INVALID_VALUE"}, {2, "CUDA_ERROR_OUT_OF_MEMORY"}, {46, "CUDA_ERROR_DEVICE_UNAVAILABLE"},
        {100, "CUDA_ERROR_NO_DEVICE"}, {101, "CUDA_ERROR_INVALID_DEVICE"}, {201, "CUDA_ERROR_INVALID_CONTEXT"},
        {222, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"}, {500, "CUDA_ERROR_NOT_FOUND"},
        {700, "CUDA_ERROR_ILLEGAL_ADDRESS"}, {701, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"}};
    *name = names.count(code) ? names.at(code) : nullptr;
    return *name ? SUCCESS : INVALID_VALUE;
}

EXPORT unsigned cuGetErrorString(unsigned code, const char** text) { return cuGetErrorName(code, text); }

EXPORT unsigned cuDeviceGet(int* device, int ordinal) {
    if (ordinal < 0 || ordinal >= card_count()) return INVALID_DEVICE;
    return card_of(ordinal)->attempt([&] { return *device = ordinal, SUCCESS; });
}

EXPORT unsigned cuDeviceGetName(char* name, int room, int device) {
    return card_of(device)->attempt([&] { return snprintf(name, room, "Simulated GPU"), SUCCESS; });
}

EXPORT unsigned cuDeviceGetAttribute(int* value, int attribute, int device) {
    return card_of(device)->attempt([&] {
        switch (attribute) {
            case MULTIPROCESSOR_COUNT_ATTRIBUTE: return *value = MULTIPROCESSORS, SUCCESS;
            case MAX_SHARED_ATTRIBUTE: return *value = MAX_SHARED_BYTES, SUCCESS;
            case MAJOR_ATTRIBUTE: return *value = 9, SUCCESS;
            case MINOR_ATTRIBUTE: return *value = 0, SUCCESS;
            default: return INVALID_VALUE;
        }
    });
}

EXPORT unsigned cuDeviceTotalMem_v2(size_t* bytes, int device) {
    return card_of(device)->attempt([&] { return *bytes = MEMORY_BYTES, SUCCESS; });
}

EXPORT unsigned cuDevicePrimaryCtxRetain(Card** context, int device) {
    Card* card = card_of(device);
    card->pass_gate();
    return card->attempt([&] { return *context = card, card->created(); });
}

EXPORT unsigned cuDevicePrimaryCtxRelease_v2(int device) { return card_of(device)->released(); }
EXPORT unsigned cuCtxGetId(Card* context, uint64_t* id) { return *id = context->resets, cuda_version < 12000 ? NOT_FOUND : SUCCESS; }
EXPORT unsigned cuThreadExchangeStreamCaptureMode(unsigned* mode) { return std::swap(*mode, capture_mode), SUCCESS; }
EXPORT unsigned cuCtxGetCurrent(Card** context) { return *context = current(), SUCCESS; }
EXPORT unsigned cuCtxPushCurrent_v2(Card* context) { return contexts[depth++] = context, SUCCESS; }

EXPORT unsigned cuCtxPopCurrent_v2(Card** context) {
    if (context) *context = current();
    return depth ? (depth--, SUCCESS) : INVALID_CONTEXT;
}

EXPORT unsigned cuCtxSetCurrent(Card* context) {
    cuCtxPopCurrent_v2(nullptr);
    return context ? cuCtxPushCurrent_v2(context) : SUCCESS;
}

EXPORT unsigned cuStreamCreateWithPriority(Stream** stream, unsigned flags, int) {
    return in_context([&](Card& card) { return card.streams.insert(*stream = new Stream{&card, flags == 0}), card.created(); });
}

// After a failed wait the work is still queued, unless the context is lost. A wait for the default
// stream is one for the blocking streams.
EXPORT unsigned cuStreamSynchronize(Stream* stream) {
    unsigned code = in_context([&](Card& card) { return !stream || stream->card == &card ? SUCCESS : card.violation(); });
    if (!stream && code == SUCCESS) {
        std::lock_guard guard(current()->lock);
        for (Stream* other : current()->streams)
            if (other->is_blocking)
                for (auto& operation : std::exchange(other->queue, {})) operation.first();
    }
    if (!stream || (code != SUCCESS && !stream->card->poisoned)) return code;
    if (code == SUCCESS)
        for (auto& operation : stream->queue) operation.first();
    std::lock_guard guard(stream->card->lock);
    stream->queue.clear();
    return code;
}

EXPORT unsigned cuCtxSynchronize() { return cuStreamSynchronize(nullptr); }

// An event is the stream that it was last recorded on.
EXPORT unsigned cuEventCreate(Stream*** event, unsigned) { return *event = new Stream*(), SUCCESS; }
EXPORT unsigned cuEventRecord(Stream** event, Stream* stream) { return *event = stream, SUCCESS; }
EXPORT unsigned cuEventSynchronize(Stream** event) { return cuStreamSynchronize(*event); }
EXPORT unsigned cuEventDestroy_v2(Stream** event) { return delete event, SUCCESS; }

EXPORT unsigned cuStreamDestroy_v2(Stream* stream) {
    Card* card = stream->card;
    {
        std::lock_guard guard(card->lock);
        if (!stream->queue.empty() && !card->poisoned) card->violation();
        card->streams.erase(stream);
    }
    delete stream;
    return card->released();
}

EXPORT unsigned cuMemAlloc_v2(uintptr_t* at, size_t bytes) { return allocate(&Card::device_memory, at, bytes); }
EXPORT unsigned cuMemFree_v2(uintptr_t at) { return release(&Card::device_memory, at); }
EXPORT unsigned cuMemAllocHost_v2(uintptr_t* at, size_t bytes) { return allocate(&Card::pinned_memory, at, bytes); }
EXPORT unsigned cuMemFreeHost(uintptr_t at) { return release(&Card::pinned_memory, at); }
EXPORT unsigned cuMemHostUnregister(uintptr_t at) { return release(&Card::registered_memory, at); }

EXPORT unsigned cuMemHostRegister_v2(uintptr_t at, size_t bytes, unsigned) {
    return in_context([&](Card& card) {
        if (card.answer_to_pinning != SUCCESS) return card.answer_to_pinning;
        return card.registered_memory.emplace(at, bytes).second ? card.created() : card.violation();
    });
}

EXPORT unsigned cuMemcpyHtoDAsync_v2(uintptr_t to, uintptr_t from, size_t n, Stream* s) { return copy(to, from, n, to, s); }
EXPORT unsigned cuMemcpyDtoHAsync_v2(uintptr_t to, uintptr_t from, size_t n, Stream* s) { return copy(to, from, n, from, s); }
EXPORT unsigned cuMemcpyDtoDAsync_v2(uintptr_t to, uintptr_t from, size_t n, Stream* s) { return copy(to, from, n, to, s, true); }
EXPORT unsigned cuMemcpyHtoD_v2(uintptr_t to, uintptr_t from, size_t n) { return copy(to, from, n, to, nullptr); }
EXPORT unsigned cuMemcpyDtoH_v2(uintptr_t to, uintptr_t from, size_t n) { return copy(to, from, n, from, nullptr); }

EXPORT unsigned cuMemsetD8Async(uintptr_t at, unsigned char byte, size_t bytes, Stream* stream) {
    return in_context([&](Card& card) {
        if (!card.holds(at, bytes)) return card.violation();
        return enqueue(card, stream, [=] { memset((void*)at, byte, bytes); }, {at});
    });
}

// The module is its PTX, which must at least name the kernels that are asked of it.
EXPORT unsigned cuModuleLoadDataEx(std::string** module, const char* ptx, unsigned, void*, void*) {
    // As a driver does that is older than the cubin.
    if (ptx[0] == 0x7F) return INVALID_IMAGE;
    if (current()) current()->pass_gate();
    return in_context([&](Card& card) { return *module = new std::string(ptx), card.created(); });
}

EXPORT unsigned cuModuleUnload(std::string* module) {
    if (!current()) return INVALID_CONTEXT;
    delete module;
    return current()->released();
}

EXPORT unsigned cuModuleGetFunction(const simulated::Kernel** kernel, std::string* module, const char* name) {
    return in_context([&](Card&) {
        *kernel = simulated::find_kernel(name);
        return *kernel && module->find(std::string(".entry ") + name + "(") != module->npos ? SUCCESS : NOT_FOUND;
    });
}

EXPORT unsigned cuFuncSetAttribute(const simulated::Kernel* kernel, int attribute, int value) {
    return in_context([&](Card& card) {
        if (attribute == CARVEOUT_ATTRIBUTE) return value >= 0 && value <= 100 ? SUCCESS : INVALID_VALUE;
        card.with_more_shared.insert(kernel);
        return attribute == DYNAMIC_SHARED_ATTRIBUTE && value == MAX_SHARED_BYTES ? SUCCESS : INVALID_VALUE;
    });
}

EXPORT unsigned cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, void*, int, size_t) {
    return in_context([&](Card&) { return *blocks = 2, SUCCESS; });
}

// Arguments come packed, as `extra` = {1, buffer, 2, &size, 0}, so their size can be checked.
EXPORT unsigned cuLaunchKernel(const simulated::Kernel* kernel, unsigned blocks, unsigned, unsigned, unsigned threads,
                               unsigned, unsigned, unsigned shared_bytes, Stream* stream, void**, void** extra) {
    return in_context([&](Card& card) {
        if (!extra || *(size_t*)extra[3] != kernel->argument_bytes) return card.violation();
        size_t allowed = card.with_more_shared.count(kernel) ? MAX_SHARED_BYTES : USUAL_SHARED_BYTES;
        if (blocks == 0 || threads != 256 || shared_bytes > allowed) return card.violation();
        card.launched.insert(kernel);
        std::vector<uintptr_t> arguments((kernel->argument_bytes + 7) / 8);
        memcpy(arguments.data(), extra[1], kernel->argument_bytes);
        auto work = [=] { simulated::run_grid(blocks, threads, shared_bytes, [&] { kernel->run((const char*)arguments.data()); }); };
        // A number and the padding beside it can look like an address in some other memory.
        std::vector<uintptr_t> used;
        for (uintptr_t word : arguments)
            if (card.holds(word, 1) || Card::within(card.pinned_memory, word, 1)) used.push_back(word);
        return enqueue(card, stream, work, used);
    });
}
