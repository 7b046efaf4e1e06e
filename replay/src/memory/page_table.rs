//! The pages of one object, by number.

use std::mem::offset_of;

use super::page::Page;

/// A longer table keeps its room when it is cleared.
const MAX_SHORT_TABLE: usize = 16;

/// A page that has not been made is [`Page::absent`] here.
#[derive(Default)]
pub struct PageTable {
    pages: Vec<Page>,
    /// The address and length of `pages`, where compiled code can find them.
    start: usize,
    count: usize,
    /// For a long table that has been cleared: the numbers of the pages made since.
    made: Option<Vec<u32>>,
}

impl Clone for PageTable {
    fn clone(&self) -> Self {
        Self { made: self.made.clone(), ..Self::of(self.pages.clone()) }
    }
}

impl PageTable {
    pub const START_OFFSET: usize = offset_of!(Self, start);
    pub const COUNT_OFFSET: usize = offset_of!(Self, count);

    fn of(pages: Vec<Page>) -> Self {
        Self { start: pages.as_ptr().expose_provenance(), count: pages.len(), pages, made: None }
    }

    /// More than the highest number of a page.
    pub fn len(&self) -> usize {
        self.pages.len()
    }

    pub fn is_empty(&self) -> bool {
        self.made.as_ref().map_or(self.pages.is_empty(), Vec::is_empty)
    }

    /// Drops all pages. To forget a large object again and again costs only what was used of it in between.
    pub fn clear(&mut self) {
        match &mut self.made {
            Some(made) => made.drain(..).for_each(|number| self.pages[number as usize] = Page::absent()),
            None if self.pages.len() <= MAX_SHORT_TABLE => *self = Self::default(),
            None => {
                self.pages.fill_with(Page::absent);
                self.made = Some(Vec::new());
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, number: u64) -> Option<&Page> {
        self.pages.get(number as usize).filter(|page| page.exists())
    }

    #[inline(always)]
    pub fn get_mut(&mut self, number: u64) -> Option<&mut Page> {
        self.pages.get_mut(number as usize).filter(|page| page.exists())
    }

    pub fn set(&mut self, number: usize, page: Page) {
        if self.pages.len() <= number {
            let mut pages = std::mem::take(&mut self.pages);
            // Most objects never have another.
            if number == 0 {
                pages.reserve_exact(1);
            }
            pages.resize_with(number + 1, Page::absent);
            *self = Self { made: self.made.take(), ..Self::of(pages) };
        }
        if let Some(made) = self.made.as_mut().filter(|_| !self.pages[number].exists()) {
            made.push(number as u32);
        }
        self.pages[number] = page;
    }

    /// Moves so many of the first pages to a new table.
    pub fn take_first(&mut self, count: usize) -> Self {
        Self::of(self.pages[..count].iter_mut().map(|page| std::mem::replace(page, Page::absent())).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Page> {
        self.pages.iter().filter(|page| page.exists())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Page> {
        self.pages.iter_mut().filter(|page| page.exists())
    }
}
