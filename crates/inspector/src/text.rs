/// At most `limit` characters, ending in an ellipsis if some were cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    text.chars().take(limit - 1).chain(['…']).collect()
}

pub fn first_line(text: &str) -> &str {
    text.trim_start().lines().next().unwrap_or_default().trim_end()
}

pub fn last_line(text: &str) -> &str {
    text.trim_end().lines().next_back().unwrap_or_default().trim_start()
}
