(class name: [(constant) @name (scope_resolution name: (_) @name)] superclass: (_)? @bases body: (_)? @body) @class
(module name: [(constant) @name (scope_resolution name: (_) @name)] body: (_)? @body) @class
(method name: (_) @name body: (_)? @body) @function
(singleton_method name: (_) @name body: (_)? @body) @function
(assignment left: (constant) @name) @variable

((call method: (identifier) @call arguments: (argument_list . (string) @module)) @import
 (#any-of? @call "require" "require_relative"))

(method_parameters [(identifier) @local (_ name: (identifier) @local)])
(block_parameters (identifier) @local)
(assignment left: (identifier) @local)
