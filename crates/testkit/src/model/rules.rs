//! What a provider refuses whatever the wire format: calls without results, images, and thinking out of place.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{GrayImage, ImageFormat, ImageReader};

use super::{Item, Request};

/// These four limits are Anthropic's, which are the strictest.
const MAX_IMAGES: usize = 100;
const MAX_IMAGE_BASE64: usize = 5 << 20;
const MAX_SIDE: u32 = 8_000;
const MANY_IMAGES: (usize, u32) = (20, 2_000);
const MAX_TOOL_NAME: usize = 64;

pub(super) fn check(request: &Request, signed: &HashSet<(String, u64)>) -> Result<(), String> {
    let is_legal = |name: &&String| {
        name.len() <= MAX_TOOL_NAME
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    };
    if let Some(name) = request.tools.iter().find(|name| !is_legal(name)) {
        return Err(format!("The tool name {name:?} must match ^[a-zA-Z0-9_-]{{1,{MAX_TOOL_NAME}}}$"));
    }
    check_calls(request)?;
    check_images(request)?;
    check_binding(request, signed)
}

/// A digest of the tools and of the first `items` of the conversation.
pub(super) fn digest(request: &Request, items: usize) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&request.tools, &request.items[..items]).hash(&mut hasher);
    hasher.finish()
}

/// The width and height of an image in base64.
pub fn image_size(data: &str) -> Option<(u32, u32)> {
    let bytes = Cursor::new(BASE64_STANDARD.decode(data).ok()?);
    ImageReader::new(bytes).with_guessed_format().ok()?.into_dimensions().ok()
}

/// A black PNG in base64.
pub fn png(width: u32, height: u32) -> String {
    let mut bytes = Cursor::new(Vec::new());
    GrayImage::new(width, height).write_to(&mut bytes, ImageFormat::Png).expect("memory takes any PNG");
    BASE64_STANDARD.encode(bytes.into_inner())
}

/// Every call needs its result before the conversation goes on, and every result its call.
fn check_calls(request: &Request) -> Result<(), String> {
    let mut open: Vec<&str> = Vec::new();
    let mut answering = false;
    let unanswered = |open: &[&str]| match open {
        [] => Ok(()),
        _ => Err(format!("Tool calls were found without results right after them: {}", open.join(", "))),
    };
    for item in &request.items {
        match item {
            Item::Call { id, .. } => {
                if std::mem::take(&mut answering) {
                    unanswered(&open)?;
                }
                open.push(id);
            }
            Item::Result { id, .. } => {
                let call = open.iter().position(|call| call == id);
                open.remove(call.ok_or_else(|| format!("No tool call was found for the result {id}"))?);
                answering = true;
            }
            Item::User(_) => unanswered(&open)?,
            Item::Assistant(_) if answering => unanswered(&open)?,
            _ => {}
        }
    }
    unanswered(&open)
}

fn check_images(request: &Request) -> Result<(), String> {
    let images = request.images();
    if images.len() > MAX_IMAGES {
        return Err(format!("Too many images: at most {MAX_IMAGES} are allowed"));
    }
    let max_side = if images.len() > MANY_IMAGES.0 { MANY_IMAGES.1 } else { MAX_SIDE };
    images.into_iter().try_for_each(|data| match image_size(data) {
        None => Err("Could not process image".into()),
        Some(_) if data.len() > MAX_IMAGE_BASE64 => Err("image exceeds 5 MB maximum".into()),
        Some((width, height)) if width.max(height) > max_side => {
            Err(format!("At least one of the image dimensions exceed max allowed size: {max_side} pixels"))
        }
        Some(_) => Ok(()),
    })
}

/// From version 5.1, Claude takes its thinking back only after the very conversation that led to it.
fn check_binding(request: &Request, signed: &HashSet<(String, u64)>) -> Result<(), String> {
    let drops_them = request.body["thinking"]["block_binding"]["prefix_mismatch_behavior"] == "drop_block";
    let is_out_of_place = |(at, item): (usize, &Item)| matches!(item, Item::Signature(signature) if !signed.contains(&(signature.clone(), digest(request, at))));
    if request.claude_version() >= Some((5, 1))
        && !drops_them
        && request.items.iter().enumerate().any(is_out_of_place)
    {
        return Err(
            "Invalid `signature` in `thinking` block. The block is bound to a different conversation.".into(),
        );
    }
    Ok(())
}
