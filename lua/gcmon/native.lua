---@meta gcmon.native
-- Types for the C functions in src/script/native.c. Scripts use `gcmon`, not these.

---@class gcmon.Native
---@field details string[]
---@field alert fun(message: string, key: string, severity: string, process: gcmon.Process?, ...)
---@field call_site fun(): string
---@field clock_target fun(): number, boolean
---@field csv fun(cells: any[], count?: integer): string
---@field current_process fun(): gcmon.Process?
---@field dump fun(process: gcmon.Process)
---@field exit fun(status?: integer)
---@field fields fun(event?: string): gcmon.Field[]
---@field focus fun(process?: gcmon.Process)
---@field full_screen fun(on: boolean)
---@field grant_file fun(argument_or_default: integer|string): gcmon.File
---@field is_stopping fun(): boolean
---@field json fun(value: any): string
---@field listen fun(event: string, dispatch: function)
---@field met_unknown fun(): boolean
---@field nearest fun(word: string, words: string[]): string?
---@field note fun(text: string)
---@field now fun(): number
---@field plain_field_type fun(path: string): string?
---@field print fun(...)
---@field printable fun(text: string): string
---@field report_error fun(problem: any): string
---@field script fun(): string, string
---@field set_rows fun(plan: table)
---@field settings fun(): string[][], boolean
---@field take_arguments fun(): string[]
---@field terminal_size fun(): integer?, integer?
---@field wake_at fun(ms?: number)
---@field want_detail fun(number: integer)
---@field width fun(text: string): integer
---@field write fun(...)
---@field xpcall fun(fn: function, handler: function, ...): boolean, any
local native = {}

return native
