//! How the worker processes of one machine share its cards, without knowing of each other.
//!
//! A card has a number of seats, by its memory. A worker takes the lowest free seat of any card, so
//! the cards fill evenly. To hold a seat is to hold its name among Linux's abstract sockets: that
//! needs no file and no common user, and the kernel frees it however the process ends.

use std::io::ErrorKind;
use std::net::Shutdown;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::process;

use cust::sys::CUuuid;

use super::context::start_driver;
use super::{background, call};
use crate::gpu::{GpuError, GpuResult, Sharing};

/// A worker's cap takes half of this and its context up to a quarter, so that a quarter of the card
/// is left to other programs.
const SEAT_BYTES: usize = 2 << 30;
/// Where names cannot be held, every worker is let in, and is assumed to be one of this many.
const UNCOUNTED_WORKERS: usize = 16;

pub(crate) struct Seat {
    pub ordinal: u32,
    /// The default cap on its device memory.
    pub device_limit: usize,
    _name: Option<UnixDatagram>,
}

struct Card {
    /// The same in every process, whatever `CUDA_VISIBLE_DEVICES` makes of the ordinals.
    uuid: u128,
    memory_bytes: usize,
}

impl Card {
    fn of(ordinal: u32) -> GpuResult<Self> {
        let (mut device, mut memory_bytes, mut uuid) = (0, 0, CUuuid { bytes: [0; 16] });
        // SAFETY: each pointer is to a live local.
        unsafe {
            call!(cuDeviceGet(&mut device, ordinal.try_into().unwrap_or(i32::MAX)))?;
            call!(cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
            call!(cuDeviceGetUuid_v2(&mut uuid, device))?;
        }
        let uuid = u128::from_be_bytes(uuid.bytes.map(|byte| byte.to_ne_bytes()[0]));
        Ok(Self { uuid, memory_bytes })
    }

    fn seats(&self) -> usize {
        (self.memory_bytes / SEAT_BYTES).max(1)
    }

    fn hold(&self, seat: usize) -> std::io::Result<UnixDatagram> {
        let name = format!("gpu-arrow-strings/{:032x}/{seat}", self.uuid);
        let socket = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(name)?)?;
        // Only the name matters, so nothing may be sent to it.
        socket.shutdown(Shutdown::Both).map(|()| socket)
    }
}

impl Seat {
    pub(crate) fn take(sharing: Sharing) -> GpuResult<Self> {
        start_driver()?;
        // A worker that finds no seat opens no context, which would do this.
        background::guard_exit();
        let mut count = 0;
        // SAFETY: the pointer is to a live local.
        unsafe { call!(cuDeviceGetCount(&mut count))? };
        let ordinals = sharing.only_card.map_or(0..=count.max(1) as u32 - 1, |own| own..=own);

        for seat in 0.. {
            let mut is_past_every_card = true;
            for ordinal in ordinals.clone() {
                let card = Card::of(ordinal)?;
                if seat >= card.seats() && !sharing.may_crowd {
                    continue;
                }
                is_past_every_card = false;
                match card.hold(seat) {
                    Ok(name) => {
                        let device_limit = SEAT_BYTES.min(card.memory_bytes) / 2;
                        return Ok(Self { ordinal, device_limit, _name: Some(name) });
                    }
                    Err(error) if error.kind() == ErrorKind::AddrInUse => {}
                    Err(_) => {
                        let cards = ordinals.end() - ordinals.start() + 1;
                        return Self::uncounted(ordinals.start() + process::id() % cards);
                    }
                }
            }
            if is_past_every_card {
                break;
            }
        }
        Err(GpuError::Failed("other workers hold all the room on the cards".into()))
    }

    /// For a sandbox that allows no sockets.
    fn uncounted(ordinal: u32) -> GpuResult<Self> {
        let share = SEAT_BYTES.min(Card::of(ordinal)?.memory_bytes / UNCOUNTED_WORKERS);
        Ok(Self { ordinal, device_limit: share / 2, _name: None })
    }
}
