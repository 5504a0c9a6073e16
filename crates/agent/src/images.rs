//! Keeps images within the limits of every provider.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Rgb, RgbImage, Rgba};
use takeback_proto::limits::MAX_IMAGE_BYTES;

use crate::content::Content;

/// Anthropic's limit for a request with more than 20 images, and so the one that always holds.
const MAX_SIDE: u32 = 2_000;
pub const MAX_IN_REQUEST: usize = 20;
/// The total size of a request's images, in base64. Gemini accepts requests of up to 20 MB.
const MAX_BYTES_IN_REQUEST: usize = 16 << 20;
const JPEG_QUALITY: u8 = 85;

/// Re-encodes an image that is too large, or is neither PNG nor JPEG. One that can't be decoded becomes a
/// line of text.
pub fn fit(part: &mut Content) {
    let Content::Image { media_type, base64 } = part else { return };
    let fitted = BASE64_STANDARD.decode(&base64).map_err(|error| error.to_string());
    match fitted.and_then(|bytes| reencode_if_needed(&bytes).map_err(|error| error.to_string())) {
        Ok(None) => {}
        Ok(Some(jpeg)) => (*media_type, *base64) = ("image/jpeg".into(), BASE64_STANDARD.encode(jpeg)),
        Err(cause) => *part = Content::Text(format!("[An image was here that could not be read: {cause}]")),
    }
}

/// How many of the oldest images to leave out, so that at most `limit` are sent. They are dropped several at
/// a time, because each change to an earlier message invalidates the provider's cache.
pub fn to_leave_out(sizes: &[usize], limit: usize) -> usize {
    let excess = sizes.len().saturating_sub(limit).next_multiple_of((limit / 2).max(1));
    let fits = |&first: &usize| sizes[first..].iter().sum::<usize>() <= MAX_BYTES_IN_REQUEST;
    (excess..sizes.len()).find(fits).unwrap_or(sizes.len())
}

fn reencode_if_needed(bytes: &[u8]) -> ImageResult<Option<Vec<u8>>> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let is_common = matches!(reader.format(), Some(ImageFormat::Png | ImageFormat::Jpeg));
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let is_small = width.max(height) <= MAX_SIDE;
    if is_common && is_small && bytes.len() <= MAX_IMAGE_BYTES {
        return Ok(None);
    }
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    if !is_small {
        picture = picture.thumbnail(MAX_SIDE, MAX_SIDE);
    }
    picture.apply_orientation(orientation);
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY).encode_image(&on_white(picture))?;
    Ok(Some(jpeg))
}

/// JPEG has no transparency, and would turn it black.
fn on_white(picture: DynamicImage) -> RgbImage {
    let picture = picture.into_rgba8();
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let Rgba([red, green, blue, alpha]) = *picture.get_pixel(x, y);
        Rgb([red, green, blue].map(|value| 255 - (u16::from(255 - value) * u16::from(alpha) / 255) as u8))
    })
}

#[cfg(test)]
mod tests {
    use super::to_leave_out;

    #[test]
    fn the_oldest_images_go_first_and_several_at_a_time() {
        let left_out = |count, limit| to_leave_out(&vec![1; count], limit);
        assert_eq!([20, 21, 30, 31].map(|count| left_out(count, 20)), [0, 10, 10, 20]);
        assert_eq!([left_out(0, 0), left_out(3, 0), left_out(3, 1)], [0, 3, 2]);
        assert_eq!(to_leave_out(&[5 << 20; 5], 20), 2);
    }
}
