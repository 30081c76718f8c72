/** What the old Hermes plugin took from a folder. */
export const TEXT_EXTENSIONS = ".md .txt .json .yaml .yml .toml .xml .csv .cfg .ini .html".split(" ");
