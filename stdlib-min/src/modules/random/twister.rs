//! The Mersenne Twister, MT19937 (Matsumoto and Nishimura, 1998), whose paper gives the constants.
//! It is written out because programs can see and set its state.

pub const LENGTH: usize = 624;
const MIDDLE: usize = 397;
const TOP_BIT: u32 = 1 << 31;

pub struct Twister {
    pub words: Box<[u32; LENGTH]>,
    /// The position of the next word to give. At the end, all are renewed.
    pub next: usize,
}

impl Default for Twister {
    fn default() -> Self {
        Self {
            words: Box::new([0; LENGTH]),
            next: 0,
        }
    }
}

fn spread(word: u32, factor: u32) -> u32 {
    (word ^ (word >> 30)).wrapping_mul(factor)
}

impl Twister {
    /// The reference implementation's `init_by_array`. The key is not empty.
    pub fn seeded(key: &[u32]) -> Self {
        let mut words = Box::new([19_650_218u32; LENGTH]);
        for at in 1..LENGTH {
            words[at] = spread(words[at - 1], 1_812_433_253).wrapping_add(at as u32);
        }

        let mut mix = |at: usize, factor: u32, addend: u32| {
            words[at] = (words[at] ^ spread(words[at - 1], factor)).wrapping_add(addend);
            if at == LENGTH - 1 {
                words[0] = words[at];
            }
        };
        let mut places = (1..LENGTH).cycle();
        let key_places = (0..key.len()).cycle().take(LENGTH.max(key.len()));
        for (index, at) in key_places.zip(&mut places) {
            mix(at, 1_664_525, key[index].wrapping_add(index as u32));
        }
        for at in places.take(LENGTH - 1) {
            mix(at, 1_566_083_941, (at as u32).wrapping_neg());
        }

        words[0] = TOP_BIT;
        Self {
            words,
            next: LENGTH,
        }
    }

    #[cold]
    fn twist(&mut self) {
        let renewed = |word: u32, following: u32, far: u32| {
            let joined = (word & TOP_BIT) | (following & !TOP_BIT);
            far ^ (joined >> 1) ^ ((joined & 1).wrapping_neg() & 0x9908_B0DF)
        };
        // No index wraps around within a loop, so that each renews several words at a time.
        let words = &mut *self.words;
        for at in 0..LENGTH - MIDDLE {
            words[at] = renewed(words[at], words[at + 1], words[at + MIDDLE]);
        }
        for at in LENGTH - MIDDLE..LENGTH - 1 {
            words[at] = renewed(words[at], words[at + 1], words[at + MIDDLE - LENGTH]);
        }
        words[LENGTH - 1] = renewed(words[LENGTH - 1], words[0], words[MIDDLE - 1]);
        self.next = 0;
    }

    /// So many random bits, from 1 to 32.
    #[inline]
    pub fn bits(&mut self, count: u32) -> u32 {
        if self.next >= LENGTH {
            self.twist();
        }
        let mut word = self.words[self.next];
        self.next += 1;

        word ^= word >> 11;
        word ^= (word << 7) & 0x9D2C_5680;
        word ^= (word << 15) & 0xEFC6_0000;
        word ^= word >> 18;
        word >> (u32::BITS - count)
    }
}
