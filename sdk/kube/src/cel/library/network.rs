//! IP addresses and CIDR ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Call, Extension, Library};
use crate::cel::Type::{Bool, Int, String as Text};
use crate::cel::{Result, Type, Value};

pub(super) const IP_NAME: &str = "net.IP";
pub(super) const CIDR_NAME: &str = "net.CIDR";
const IP: Type = Type::Named(IP_NAME);
const CIDR: Type = Type::Named(CIDR_NAME);

#[derive(Clone, Copy, PartialEq)]
pub struct Cidr {
    address: IpAddr,
    length: u8,
}

pub(super) fn add_to(library: &mut Library) {
    library.function("isIP", &[Text], Bool, |call| Ok(parse_ip(call.text(0)?).is_some().into()));
    library.function("ip", &[Text], IP, |call| Ok(Extension::Ip(ip(call, 0)?).into()));
    library.function("string", &[IP], Text, |call| Ok(ip(call, 0)?.to_string().into()));
    library.function("ip.isCanonical", &[Text], Bool, |call| {
        Ok((ip(call, 0)?.to_string() == call.text(0)?).into())
    });
    library
        .method("family", &[IP], Int, |c| Ok(Value::Int(if ip(c, 0)?.is_ipv4() { 4 } else { 6 })));
    library.method("isUnspecified", &[IP], Bool, |call| Ok(ip(call, 0)?.is_unspecified().into()));
    library.method("isLoopback", &[IP], Bool, |call| Ok(ip(call, 0)?.is_loopback().into()));
    library.method("isLinkLocalUnicast", &[IP], Bool, |c| Ok(is_link_local(ip(c, 0)?).into()));
    library.method("isLinkLocalMulticast", &[IP], Bool, |call| {
        Ok(Value::Bool(match ip(call, 0)? {
            IpAddr::V4(address) => address.octets().starts_with(&[224, 0, 0]),
            IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
        }))
    });
    library.method("isGlobalUnicast", &[IP], Bool, |call| {
        let ip = ip(call, 0)?;
        let is_special = ip.is_unspecified() || ip.is_loopback() || ip.is_multicast();
        Ok((!is_special && !is_link_local(ip) && ip != Ipv4Addr::BROADCAST).into())
    });

    library.function("isCIDR", &[Text], Bool, |c| Ok(Cidr::parse(c.text(0)?).is_some().into()));
    library.function("cidr", &[Text], CIDR, |call| Ok(Extension::Cidr(cidr(call, 0)?).into()));
    library.function("string", &[CIDR], Text, |call| {
        let Cidr { address, length } = cidr(call, 0)?;
        Ok(format!("{address}/{length}").into())
    });
    library.method("ip", &[CIDR], IP, |call| Ok(Extension::Ip(cidr(call, 0)?.address).into()));
    library.method("masked", &[CIDR], CIDR, |c| Ok(Extension::Cidr(cidr(c, 0)?.masked()).into()));
    library.method("prefixLength", &[CIDR], Int, |c| Ok(Value::Int(cidr(c, 0)?.length.into())));
    for (address, range) in [(IP, CIDR), (Text, Text)] {
        library.method("containsIP", &[CIDR, address], Bool, |call| {
            Ok(cidr(call, 0)?.contains(ip(call, 1)?).into())
        });
        library.method("containsCIDR", &[CIDR, range], Bool, |call| {
            let (outer, inner) = (cidr(call, 0)?, cidr(call, 1)?);
            Ok((outer.length <= inner.length && outer.contains(inner.address)).into())
        });
    }
}

fn ip(call: &mut Call<'_>, index: usize) -> Result<IpAddr> {
    if let Some(Extension::Ip(address)) = extension(call, index) {
        return Ok(*address);
    }
    parse_ip(call.text(index)?).ok_or_else(|| call.error("the string is no IP address"))
}

fn cidr(call: &mut Call<'_>, index: usize) -> Result<Cidr> {
    if let Some(Extension::Cidr(range)) = extension(call, index) {
        return Ok(*range);
    }
    Cidr::parse(call.text(index)?).ok_or_else(|| call.error("the string is no CIDR range"))
}

fn extension<'a>(call: &Call<'a>, index: usize) -> Option<&'a Extension> {
    if let Value::Extension(extension) = &call.args[index] { Some(extension) } else { None }
}

/// Kubernetes refuses zones, leading zeros and IPv4 addresses that are mapped into IPv6.
fn parse_ip(text: &str) -> Option<IpAddr> {
    text.parse().ok().filter(|address: &IpAddr| address.to_canonical() == *address)
}

fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

impl Cidr {
    fn parse(text: &str) -> Option<Self> {
        let (address, digits) = text.split_once('/')?;
        let (address, length) = (parse_ip(address)?, digits.parse::<u8>().ok()?);
        let bits = if address.is_ipv4() { 32 } else { 128 };
        (length <= bits && length.to_string() == digits).then_some(Self { address, length })
    }

    fn masked(self) -> Self {
        let length = self.length.into();
        let address = match self.address {
            IpAddr::V4(ip) => (ip & Ipv4Addr::from_bits(!u32::MAX.unbounded_shr(length))).into(),
            IpAddr::V6(ip) => (ip & Ipv6Addr::from_bits(!u128::MAX.unbounded_shr(length))).into(),
        };
        Self { address, ..self }
    }

    fn contains(self, address: IpAddr) -> bool {
        Self { address, ..self }.masked() == self.masked()
    }
}
