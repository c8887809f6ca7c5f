//! Base64, base32 and digests. Sprig's decoders give the text of their error in place of failing.

use base64::prelude::{BASE64_STANDARD, Engine};
use crossfn_kube::go::strings;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use crate::template::Library;
use crate::template::value::Text;

const BASE32: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

pub fn add(library: &mut Library) {
    library.add("b64enc", |text: Text| BASE64_STANDARD.encode(text));
    library.add("b64dec", |text: Text| {
        strings::from_base64(&text).unwrap_or_else(|error| error.to_string().into_bytes())
    });
    library.add("b32enc", to_base32);
    library.add("b32dec", |text: Text| {
        from_base32(&text)
            .unwrap_or_else(|at| format!("illegal base32 data at input byte {at}").into_bytes())
    });
    library.add("sha1sum", |text: Text| hex(&Sha1::digest(text)));
    library.add("sha256sum", |text: Text| hex(&Sha256::digest(text)));
    library.add("sha512sum", |text: Text| hex(&Sha512::digest(text)));
    library.add("adler32sum", |text: Text| strings::adler32(&text).to_string());
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn to_base32(text: Text) -> Vec<u8> {
    let groups =
        text.chunks(5).flat_map(|bytes| {
            let bits = bytes.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
                << (8 * (5 - bytes.len()));
            let symbols = (bytes.len() * 8).div_ceil(5);
            (0..8).map(move |at| {
                if at < symbols { BASE32[(bits >> (35 - 5 * at) & 31) as usize] } else { b'=' }
            })
        });
    groups.collect()
}

/// The error is the offset that Go reports, which does not count line breaks.
fn from_base32(text: &[u8]) -> Result<Vec<u8>, usize> {
    let text: Vec<u8> =
        text.iter().copied().filter(|byte| !matches!(byte, b'\r' | b'\n')).collect();
    let mut decoded = Vec::new();
    for (start, group) in (0..).step_by(8).zip(text.chunks(8)) {
        let values = group.iter().map_while(|byte| BASE32.iter().position(|symbol| symbol == byte));
        let (count, bits) =
            values.fold((0, 0), |(count, bits), value| (count + 1, bits << 5 | value as u64));
        let end = start + count;
        if count < 8 {
            match group.get(count) {
                None => return Err(start),
                Some(b'=') if count >= 2 && text.len() - end <= 8 => {}
                Some(_) => return Err(end),
            }
            if group.len() < 8 {
                return Err(text.len());
            }
            if let Some(stray) = group[count..].iter().position(|&byte| byte != b'=') {
                return Err(end + stray - 1);
            }
            if matches!(count, 3 | 6) {
                return Err(end);
            }
        }
        decoded.extend(&(bits << (5 * (8 - count))).to_be_bytes()[3..3 + count * 5 / 8]);
        if count < 8 {
            break;
        }
    }
    Ok(decoded)
}
